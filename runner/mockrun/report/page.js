// The list of scenarios: the filter, and links to a scenario or a step.
"use strict";
const search = document.getElementById("search");
const scenarios = [...document.querySelectorAll(".scenario")];
const viewers = new Map();

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const statuses = [...document.querySelectorAll("#filters :checked")].map((box) => box.value);
  for (const scenario of scenarios) {
    const matches = words.every((word) => scenario.dataset.words.includes(word));
    scenario.hidden = !(matches && statuses.includes(scenario.dataset.status));
  }
  document.getElementById("nothing").hidden = scenarios.some((scenario) => !scenario.hidden);
}

// A viewer is built when its scenario is first opened, so that a large page opens at once.
function viewerOf(scenario) {
  const element = scenario.querySelector(".viewer");
  if (element && !viewers.has(scenario)) viewers.set(scenario, new Viewer(element));
  return viewers.get(scenario);
}

function followLink() {
  const target = document.getElementById(location.hash.slice(1));
  const scenario = target?.closest(".scenario");
  if (!scenario) return;
  scenario.hidden = false;
  scenario.open = true;
  const viewer = viewerOf(scenario);
  viewer?.select(target);
  viewer?.focus();
  const isShownByTheViewer = viewer && target !== scenario && target.dataset.after;
  (isShownByTheViewer ? viewer.element : target).scrollIntoView();
}

for (const scenario of scenarios) {
  scenario.addEventListener("toggle", () => {
    if (scenario.open) viewerOf(scenario);
    else viewers.get(scenario)?.pause();
  });
}
document.getElementById("filters").addEventListener("input", filter);
window.addEventListener("hashchange", followLink);
window.addEventListener("pageshow", () => {
  filter(); // A reload keeps what was typed.
  const opened = scenarios.filter((scenario) => scenario.open).map(viewerOf);
  opened[0]?.focus();
  followLink();
});
