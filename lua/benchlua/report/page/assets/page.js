// The point chooser, buttons that copy, and printing. The page can be read without any script.
"use strict";

const chooser = document.querySelector(".chooser select");

function showPanel(id) {
  for (const panel of document.querySelectorAll(".panel")) panel.hidden = panel.id !== id;
}

// The address holds the choice, so that a reload or a link keeps it.
function followAddress() {
  const panel = [...document.querySelectorAll(".panel")].find(({ id }) => location.hash === `#show-${id}`);
  if (!panel) return;
  if (chooser) chooser.value = panel.id;
  showPanel(panel.id);
  panel.closest("section").scrollIntoView();
}

if (chooser) chooser.parentElement.hidden = false;
chooser?.addEventListener("change", () => {
  showPanel(chooser.value);
  history.replaceState(null, "", `#show-${chooser.value}`);
});
addEventListener("hashchange", followAddress);
followAddress();

// navigator.clipboard is missing from a page that came by plain HTTP, as from many a CI server.
for (const button of document.querySelectorAll(".command button")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(button.closest(".command").querySelector("pre"));
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
}

// Nobody can unfold a sheet of paper.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  const unfold = (open) => folded.forEach((details) => (details.open = open));
  unfold(true);
  addEventListener("afterprint", () => unfold(false), { once: true });
});
