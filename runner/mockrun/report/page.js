// The list of scenarios: the filter, and links to a scenario or a step.
"use strict";
const search = document.getElementById("search");
const lost = document.getElementById("lost");
const statusButtons = [...document.querySelectorAll("#filters button")];
const scenarios = [...document.querySelectorAll(".scenario")];
const prepared = new Map(); // Each scenario that has been open, with its viewer if it has one.
let chosenStatus = "";

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  // The word "failed" means the status, not a scenario that has it in its name.
  const isStatus = (word) => word && statusButtons.some((button) => button.value === word);
  for (const scenario of scenarios) {
    const { status, words: text } = scenario.dataset;
    const fits = (word) => (isStatus(word) ? word === status : text.includes(word));
    scenario.hidden = ![chosenStatus, ...words].every(fits);
  }
  for (const button of statusButtons) button.ariaPressed = button.value === chosenStatus;
  document.getElementById("nothing").hidden = scenarios.some((scenario) => !scenario.hidden);
}

// This waits until a scenario is first opened, so that a large page opens at once.
function prepare(scenario) {
  if (!prepared.has(scenario)) {
    const element = scenario.querySelector(".viewer");
    prepared.set(scenario, element && new Viewer(element));
    for (const lines of scenario.querySelectorAll(".lines")) showFirstDifference(lines);
  }
  return prepared.get(scenario);
}

function showFirstDifference(lines) {
  const line = lines.querySelector(".expected, .actual");
  const pair = [line, line.nextElementSibling].filter(Boolean);
  const mark = pair.map((each) => each.querySelector("del, ins")).find(Boolean);
  lines.scrollTop = lines.scrollHeight; // From there it comes to rest above the middle.
  bringIntoView(lines, mark ?? line.querySelector(".gutter"));
}

// Only `box` scrolls, and only if `element` is out of its view or near the edge.
function bringIntoView(box, element) {
  const outer = box.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  const margin = 40;
  if (inner.left < outer.left || Math.min(inner.right, inner.left + 100) > outer.right - margin) {
    box.scrollLeft += inner.left - outer.left - Math.max(0, outer.width - inner.width) / 2;
  }
  if (inner.top < outer.top || inner.bottom > outer.bottom - margin) {
    box.scrollTop += inner.top - outer.top - outer.height / 3;
  }
}

function setAddress(id) {
  if (location.hash.slice(1) !== id) history.replaceState(null, "", `#${id}`);
  lost.hidden = true;
}

function followLink() {
  const id = location.hash.slice(1);
  const scenario = document.getElementById(id.replace(/-step-\d+$/, ""))?.closest(".scenario");
  const target = document.getElementById(id);
  lost.hidden = Boolean(target) || !id.startsWith("scenario-");
  lost.textContent = `The link is to a ${scenario ? "step" : "scenario"} that is not on this page.`;
  (scenario ?? scenarios[0])?.before(lost);
  if (scenario) {
    if (scenario.hidden) [search.value, chosenStatus] = ["", ""];
    filter();
    scenario.open = true;
    const viewer = prepare(scenario);
    if (viewer && target && target !== scenario) {
      viewer.select(target);
      target.firstChild.focus({ preventScroll: true });
      return viewer.element.scrollIntoView();
    }
  }
  (lost.hidden ? target : lost)?.scrollIntoView();
}

for (const scenario of scenarios) {
  scenario.addEventListener("toggle", () => {
    if (scenario.open) prepare(scenario);
    else prepared.get(scenario)?.pause();
  });
  scenario.firstChild.addEventListener("click", () => setAddress(scenario.open ? "" : scenario.id));
}
for (const button of statusButtons) {
  button.addEventListener("click", () => {
    chosenStatus = button.value === chosenStatus ? "" : button.value;
    filter();
  });
}
search.addEventListener("input", filter);
// A link to the address that the page has already makes no hashchange.
document.getElementById("failures")?.addEventListener("click", () => setTimeout(followLink));
window.addEventListener("hashchange", followLink);
window.addEventListener("pageshow", () => {
  filter(); // A reload keeps what was typed.
  scenarios.filter((scenario) => scenario.open).forEach(prepare);
  followLink();
});
document.getElementById("blocked").remove();
document.getElementById("filters").hidden = false;
