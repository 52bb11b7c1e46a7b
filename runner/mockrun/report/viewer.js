// One scenario's viewer. Python has drawn every row already: this only chooses which to show.
// `stops` are [milliseconds, step, program]; `screens` are [stop, program, size, cursor, rows].
const ROWS = [...document.getElementById("rows").content.children];
const STAGE = document.getElementById("stage").content.firstElementChild;
// Playback keeps the real pace, but lingers on a step that was quick and skips a long wait.
const SHORTEST_STEP_MS = 450;
const LONGEST_WAIT_MS = 1000;

function make(tag, className, properties = {}) {
  const element = document.createElement(tag);
  element.className = className;
  for (const name in properties) element.style.setProperty(`--${name}`, properties[name]);
  return element;
}

class Viewer {
  constructor(element) {
    Object.assign(this, JSON.parse(element.dataset.trace));
    this.element = element;
    this.last = this.stops.length - 1;
    element.append(STAGE.cloneNode(true));
    element.tabIndex = 0;
    this.steps = [...element.querySelectorAll(".step[data-after]")];
    this.moments = [...element.querySelectorAll(".moment")];
    this.slider = this.find("input");
    this.slider.max = this.last;
    this.buildTabs();
    this.buildTimeline();
    this.listen();
    const first = this.find(".step.failed[data-after], .moment.bad");
    this.select(first ?? this.find(".moment.doubt") ?? this.steps.at(-1) ?? this.moments.at(-1));
    if (this.stop === undefined) this.show(this.last);
  }

  find(selector) {
    return this.element.querySelector(selector);
  }

  focus() {
    this.element.focus({ preventScroll: true });
  }

  buildTabs() {
    this.panels = [...this.find("template").content.children];
    this.find(".window").append(...this.panels);
    for (const panel of this.panels) {
      panel.tab = make("button", panel.matches(".screen") ? "terminal" : "run");
      panel.tab.role = "tab";
      panel.tab.textContent = panel.dataset.name;
      panel.tab.title = panel.dataset.command;
      panel.tab.onclick = () => this.choose(panel);
      this.find(".tabs").append(panel.tab);
    }
  }

  buildTimeline() {
    for (const item of [...this.steps, ...this.moments]) {
      const { after, before = after } = item.dataset;
      const place = { from: before / (this.last || 1), to: after / (this.last || 1) };
      item.segment = make("span", item.className, place);
      this.slider.before(item.segment);
    }
  }

  listen() {
    this.slider.oninput = () => this.goTo(Number(this.slider.value));
    this.element.onclick = (event) => {
      const item = event.target.closest("li[data-after] > :is(a, button)")?.parentNode;
      const key = event.target.dataset.key;
      if (event.ctrlKey || event.metaKey || !(item || key)) return;
      event.preventDefault();
      if (item) this.link(item);
      else this.press(key);
      this.focus();
    };
    this.element.onkeydown = (event) => {
      const isForAButton = event.key === " " && event.target.matches("button");
      if (event.ctrlKey || event.metaKey || event.altKey || isForAButton) return;
      if (this.press(event.key.length === 1 ? event.key.toLowerCase() : event.key)) {
        event.preventDefault();
      }
    };
  }

  press(key) {
    const index = this.steps.indexOf(this.step);
    const actions = {
      ArrowUp: () => this.link(this.steps[index - 1]),
      ArrowDown: () => this.link(this.steps[index + 1]),
      ArrowLeft: () => this.goTo(this.stop - 1),
      ArrowRight: () => this.goTo(this.stop + 1),
      Home: () => this.goTo(0),
      End: () => this.goTo(this.last),
      b: () => this.goTo(Number(this.step?.dataset.before ?? 0)),
      a: () => this.goTo(Number(this.step?.dataset.after ?? 0)),
      t: () => this.nextTab(),
      " ": () => (this.timer ? this.pause() : this.play()),
    };
    actions[key]?.();
    return key in actions;
  }

  link(item) {
    this.select(item);
    if (item?.id) history.replaceState(null, "", `#${item.id}`);
  }

  select(item) {
    if (!item?.dataset.after) return;
    this.chosen = null;
    this.goTo(Number(item.dataset.after));
  }

  // The reader's choice of a tab holds until another step is selected.
  choose(panel) {
    this.chosen = panel;
    this.show(this.stop);
  }

  nextTab() {
    const shown = this.panels.filter((panel) => !panel.tab.hidden);
    this.choose(shown[(shown.indexOf(this.panel) + 1) % shown.length]);
  }

  goTo(stop) {
    this.pause();
    this.show(Math.max(0, Math.min(stop, this.last)));
  }

  play() {
    const isAtTheEnd = this.step === this.steps.at(-1) && this.stop >= this.step?.dataset.after;
    this.element.classList.add("playing");
    this.advance(isAtTheEnd || this.stop === this.last ? 0 : this.stop + 1);
  }

  advance(stop) {
    this.show(stop);
    if (stop === this.last) return this.pause();
    let wait = Math.min(this.stops[stop + 1][0] - this.stops[stop][0], LONGEST_WAIT_MS);
    if (stop === Number(this.step?.dataset.after)) wait = Math.max(wait, SHORTEST_STEP_MS);
    this.timer = setTimeout(() => this.advance(stop + 1), wait);
  }

  pause() {
    clearTimeout(this.timer);
    this.timer = null;
    this.element.classList.remove("playing");
  }

  show(stop) {
    const [milliseconds, , program] = this.stops[stop];
    this.stop = stop;
    this.slider.value = stop;
    this.find("output").value = `${(milliseconds / 1000).toFixed(3)} s`;
    this.showStep();
    const own = this.panels.find((panel) => Number(panel.dataset.program) === program);
    this.panel = this.chosen ?? own;
    for (const panel of this.panels) {
      panel.hidden = panel !== this.panel || stop < panel.dataset.stop;
      panel.tab.ariaSelected = panel === this.panel;
      // A scenario may have hundreds of runs. Only the current one has a tab.
      panel.tab.hidden = panel.matches(".output") && panel !== own && panel !== this.panel;
    }
    this.find(".idle").hidden = this.panels.some((panel) => !panel.hidden);
    if (this.panel?.matches(".screen")) this.draw(this.panel === own && this.marks[stop]);
  }

  showStep() {
    this.step = this.steps.findLast((step) => step.dataset.before <= this.stop);
    const moment = this.moments.find((item) => Number(item.dataset.after) === this.stop);
    for (const item of this.element.querySelectorAll(".current")) item.classList.remove("current");
    for (const item of [this.step, this.step?.segment, moment]) item?.classList.add("current");
    const [before, after] = this.find(".sides").children;
    before.ariaPressed = this.stop === Number(this.step?.dataset.before);
    after.ariaPressed = this.stop === Number(this.step?.dataset.after);
    this.slider.ariaValueText = this.step?.firstChild.textContent ?? "The start";
    this.reveal(moment ?? this.step);
  }

  // Only the list scrolls: scrollIntoView would move the page under a drag.
  reveal(item) {
    if (!item) return;
    const list = item.parentNode;
    const bottom = item.offsetTop + item.offsetHeight + 40 - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, bottom), item.offsetTop - 30);
  }

  draw(marks) {
    const program = Number(this.panel.dataset.program);
    const screen = this.screens.findLast((each) => each[0] <= this.stop && each[1] === program);
    if (!screen) return this.panel.replaceChildren();
    const [, , [columns, height], cursor, rows] = screen;
    this.panel.style.cssText = `--columns:${columns};--rows:${height}`;
    const isSmaller = this.screens.some((each) => each[2][0] > columns || each[2][1] > height);
    this.panel.classList.toggle("smaller", isSmaller);
    this.panel.replaceChildren(...rows.map((number) => ROWS[number].cloneNode(true)));
    for (const [row, column, width] of marks || []) {
      this.panel.append(make("mark", "", { row, column, width }));
    }
    if (cursor) this.panel.append(make("span", "cursor", { row: cursor[0], column: cursor[1] }));
  }
}
