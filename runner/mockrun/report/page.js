
"use strict";
const search = document.getElementById("search");

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const statuses = [...document.querySelectorAll("#filters :checked")].map((box) => box.value);
  const scenarios = [...document.querySelectorAll(".scenario")];
  for (const scenario of scenarios) {
    const matches = words.every((word) => scenario.dataset.words.includes(word));
    scenario.hidden = !(matches && statuses.includes(scenario.dataset.status));
  }
  document.getElementById("nothing").hidden = scenarios.some((scenario) => !scenario.hidden);
}

document.getElementById("filters").addEventListener("input", filter);
window.addEventListener("pageshow", filter); // a reload keeps what was typed
