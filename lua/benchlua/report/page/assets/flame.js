// Zoom, search and links in the flame graphs. A frame is a div: its box, and then the frames it calls.

// Pixels. A link zooms in until its box is as wide as this, so that its name can be read.
const LEGIBLE = 150;

for (const flame of document.querySelectorAll(".flame")) {
  const [graph, tools, input, output, button] = [".frames", ".tools", "input", "output", "button"].map(
    (selector) => flame.querySelector(selector),
  );
  const frames = [...graph.querySelectorAll("div")];
  const [root] = frames;
  const shown = (frame) => (frame?.matches(".frames div:not([hidden])") ? frame : null);
  const shareOf = (frame) =>
    frame === root ? 1 : (shareOf(frame.parentElement) * parseFloat(frame.style.width)) / 100;
  let [current, zoomed, matches] = [root, root, []];

  for (const { firstChild: box } of frames) {
    box.dataset.tip = `${box.firstChild.textContent}\n${box.dataset.tip}`;
  }

  function zoom(target) {
    zoomed = target;
    for (const frame of frames) {
      frame.hidden = !frame.contains(target) && !target.contains(frame);
      frame.classList.toggle("whole", frame.contains(target));
    }
    button.disabled = target === root;
  }

  function select(frame) {
    current.classList.remove("current");
    current = frame ?? current;
    current.classList.add("current");
    current.firstChild.scrollIntoView({ block: "nearest" });
    sayMark(current.firstChild);
  }

  // Dims all other frames. `null` dims none.
  function highlight(found) {
    matches = found ?? [];
    frames.forEach((frame) => frame.classList.toggle("match", matches.includes(frame)));
    graph.classList.toggle("searched", found !== null);
  }

  function tellMatches() {
    const outermost = matches.filter((frame) => !frame.parentElement.closest(".match"));
    const share = outermost.reduce((sum, frame) => sum + shareOf(frame), 0);
    const rank = matches.includes(current) ? `${matches.indexOf(current) + 1} of ${matches.length} · ` : "";
    const found = matches.length ? `${rank}${Number((100 * share).toFixed(1))}% of the time` : "Not in this graph";
    output.value = input.value ? found : "";
  }

  function find() {
    const wanted = input.value.toLowerCase();
    const isWanted = (frame) => frame !== root && frame.firstChild.textContent.toLowerCase().includes(wanted);
    highlight(wanted ? frames.filter(isWanted) : null);
    tellMatches();
  }

  // The focus stays in the search, so that Enter can be pressed again.
  function nextMatch(step) {
    const here = matches.indexOf(current);
    zoom(root);
    select(matches.at((here < 0 && step < 0 ? -1 : here + step) % matches.length));
    tellMatches();
  }

  function followAddress() {
    const own = frames.filter(({ dataset }) => dataset.places?.split(" ").includes(location.hash.slice(1)));
    if (own.length === 0) return find();
    const widest = own.reduce((best, frame) => (shareOf(frame) > shareOf(best) ? frame : best));
    const isLegibleIn = (frame) => (graph.clientWidth * shareOf(widest)) / shareOf(frame) >= LEGIBLE;
    input.value = output.value = "";
    highlight(own);
    zoom(frames.find((frame) => frame.contains(widest) && isLegibleIn(frame)) ?? widest);
    graph.focus({ preventScroll: true });
    flame.closest("section").scrollIntoView();
    select(widest);
    hide(); // its card says more
    const card = flame.querySelector(":target");
    card.scrollTop = (card.querySelector("mark")?.offsetTop ?? 0) - card.clientHeight / 2;
  }

  const KEYS = {
    ArrowUp: () => select(shown(current.parentElement)),
    ArrowDown: () => select(current.querySelector("div:not([hidden])")),
    ArrowLeft: () => select(shown(current.previousElementSibling)),
    ArrowRight: () => select(shown(current.nextElementSibling)),
    Enter: () => {
      zoom(current);
      select(current);
    },
    Escape: () => {
      zoom(root);
      find();
      select(current);
    },
    "/": () => input.focus(),
  };

  graph.addEventListener("keydown", (event) => {
    if (!(event.key in KEYS) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    KEYS[event.key]();
  });
  graph.addEventListener("focus", () => graph.matches(":focus-visible") && select(current));
  graph.addEventListener("click", ({ target }) => {
    const frame = target.closest("b")?.parentElement;
    if (!frame) return;
    zoom(frame === zoomed ? root : frame);
    find();
    select(frame);
  });
  input.addEventListener("input", find);
  input.addEventListener("keydown", ({ key, shiftKey }) => {
    if (key === "Enter" && input.value && matches.length > 0) nextMatch(shiftKey ? -1 : 1);
  });
  button.addEventListener("click", () => {
    zoom(root);
    graph.focus();
  });

  // A link to the present address changes nothing, and the browser's own jump must come first.
  const followSoon = () => requestAnimationFrame(followAddress);
  addEventListener("load", followSoon);
  addEventListener("hashchange", followSoon);
  document.addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && followSoon());

  addEventListener("beforeprint", () => {
    const before = zoomed;
    zoom(root);
    addEventListener("afterprint", () => zoom(before), { once: true });
  });
  tools.hidden = false;
  zoom(root);
}
