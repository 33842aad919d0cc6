// Zoom and search in the flame graphs. A frame is a div: its box, and then the frames it calls.

for (const flame of document.querySelectorAll(".flame")) {
  const [graph, tools, input, output, button] = [".frames", ".tools", "input", "output", "button"].map(
    (selector) => flame.querySelector(selector),
  );
  const frames = [...graph.querySelectorAll("div")];
  const [root] = frames;
  const nameOf = (frame) => frame.firstChild.textContent;
  const shown = (frame) => (frame?.matches(".frames div:not([hidden])") ? frame : null);
  const shareOf = (frame) =>
    frame === root ? 1 : (shareOf(frame.parentElement) * parseFloat(frame.style.width)) / 100;
  let [current, zoomed, matches] = [root, root, []];

  for (const frame of frames) {
    frame.firstChild.dataset.tip = `${nameOf(frame)}\n${frame.firstChild.dataset.tip}`;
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

  function find() {
    const wanted = input.value.toLowerCase();
    matches = frames.filter((frame) => wanted && frame !== root && nameOf(frame).toLowerCase().includes(wanted));
    frames.forEach((frame) => frame.classList.toggle("match", matches.includes(frame)));
    graph.classList.toggle("searched", wanted !== "");
    const outermost = matches.filter((frame) => !frame.parentElement.closest(".match"));
    const share = outermost.reduce((sum, frame) => sum + shareOf(frame), 0);
    output.value = !wanted ? "" : share ? `${Number((100 * share).toFixed(1))}% of the time` : "Not in this graph";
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
    if (!target.matches("b")) return;
    zoom(target.parentElement === zoomed ? root : target.parentElement);
    select(target.parentElement);
  });
  input.addEventListener("input", find);
  input.addEventListener("keydown", ({ key }) => {
    if (key !== "Enter" || matches.length === 0) return;
    zoom(root);
    graph.focus();
    select(matches[(matches.indexOf(current) + 1) % matches.length]);
  });
  button.addEventListener("click", () => {
    zoom(root);
    graph.focus();
  });
  tools.hidden = false;
  zoom(root);
}
