// One scenario's viewer. Python has drawn every row already: this only chooses which to show.
// `stops` are [milliseconds, step, program]; `screens` are [stop, program, size, cursor, rows].
// `matched` and `wrong` have, by stop, the [row, column, width] of each mark.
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
    this.items = [...element.querySelectorAll(".step, .moment")];
    this.steps = this.items.filter((item) => item.matches(".step[data-after]"));
    this.moments = this.items.filter((item) => item.matches(".moment"));
    // Tab passes the list in one stop, and the arrows move inside it.
    for (const item of this.items) item.firstChild.tabIndex = -1;
    this.slider = this.find("input");
    this.slider.max = this.last;
    this.buildTabs();
    this.buildTimeline();
    this.listen();
    this.show(this.last);
    const first = this.find(".step.failed[data-after], li.fault") ?? this.find("[data-kind=doubt]");
    this.select(first ?? this.steps.at(-1) ?? this.item ?? this.items[0]);
  }

  find(selector) {
    return this.element.querySelector(selector);
  }

  buildTabs() {
    this.panels = [...this.find("template").content.children];
    this.find(".window").append(...this.panels);
    for (const panel of this.panels) {
      panel.tab = make("button", panel.matches(".screen") ? "terminal" : "run");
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
    this.slider.oninput = () => {
      this.goTo(Number(this.slider.value));
      this.link();
    };
    this.element.onclick = (event) => {
      const item = event.target.closest(".steps > li > :is(a, button)")?.parentNode;
      const { key, stop } = event.target.closest("button")?.dataset ?? {};
      if (event.ctrlKey || event.metaKey || !(item || key || stop)) return;
      event.preventDefault();
      if (item) this.select(item);
      else if (key) this.press(key);
      else this.goTo(Number(stop), this.step);
      this.link();
    };
    // The arrows are the viewer's only in its list. Anywhere else they scroll.
    this.element.onkeydown = (event) => {
      const isInTheList = event.target.closest(".steps");
      const isALetter = event.key.length === 1;
      if (event.ctrlKey || event.metaKey || event.altKey || !(isALetter || isInTheList)) return;
      if (!this.press(isALetter ? event.key.toLowerCase() : event.key, this.items)) return;
      event.preventDefault();
      this.link();
      if (isInTheList) this.item?.firstChild.focus({ preventScroll: true });
    };
  }

  // Returns whether the key was used. Up and down go through `items`.
  press(key, items = this.steps) {
    const neighbour = (way) => {
      const others = this.items.filter((item) => item === this.item || items.includes(item));
      return others[others.indexOf(this.item) + way];
    };
    const actions = {
      ArrowUp: () => this.select(neighbour(-1)),
      ArrowDown: () => this.select(neighbour(1)),
      ArrowLeft: () => this.goTo(this.stop - 1),
      ArrowRight: () => this.goTo(this.stop + 1),
      b: () => this.goTo(Number(this.step?.dataset.before ?? 0)),
      a: () => this.goTo(Number(this.step?.dataset.after ?? 0)),
      t: () => this.nextTab(),
      f: () => this.toggleFit(),
      p: () => (this.timer ? this.pause() : this.play()),
    };
    return key in actions && actions[key]() !== false;
  }

  link() {
    setAddress(this.item?.id || this.step?.id || this.element.closest(".scenario").id);
  }

  select(item) {
    if (!item) return false;
    this.chosen = null;
    const ran = this.items.slice(0, this.items.indexOf(item) + 1).findLast((each) => each.segment);
    this.goTo(Number(ran?.dataset.after ?? 0), item);
  }

  // The reader's choice of a tab holds until another step is selected.
  choose(panel) {
    this.chosen = panel;
    this.show(this.stop, this.item?.segment && this.item);
  }

  nextTab() {
    const shown = this.panels.filter((panel) => !panel.tab.hidden);
    this.choose(shown[(shown.indexOf(this.panel) + 1) % shown.length]);
  }

  toggleFit() {
    this.find(".fit").ariaPressed = this.element.classList.toggle("fitted");
  }

  goTo(stop, item) {
    this.pause();
    this.show(Math.max(0, Math.min(stop, this.last)), item);
  }

  play() {
    const isAtTheEnd = this.step === this.steps.at(-1) && this.stop >= this.step?.dataset.after;
    this.element.classList.add("playing");
    this.advance(isAtTheEnd || this.stop === this.last ? 0 : this.stop + 1);
  }

  advance(stop) {
    this.show(stop);
    this.link();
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

  // `item` is the one to select in the list. By default it is the one that the stop belongs to.
  show(stop, item) {
    this.stop = stop;
    this.step = this.steps.findLast((step) => step.dataset.before <= stop);
    this.item = item || this.moments.find((each) => Number(each.dataset.after) === stop);
    this.item ??= this.step;
    const hasNoTrace = Boolean(this.item && !this.item.segment);
    if (hasNoTrace) this.step = null;
    this.slider.value = stop;
    this.find(".clock").textContent = `${(this.stops[stop][0] / 1000).toFixed(3)} s`;
    this.showItem();
    this.showPanel(hasNoTrace);
  }

  showItem() {
    for (const each of this.element.querySelectorAll(".current")) each.classList.remove("current");
    for (const each of [this.step, this.step?.segment, this.item]) each?.classList.add("current");
    if (this.focusable) Object.assign(this.focusable, { tabIndex: -1, ariaCurrent: null });
    this.focusable = (this.item ?? this.items[0]).firstChild;
    Object.assign(this.focusable, { tabIndex: 0, ariaCurrent: "step" });
    for (const key of this.element.querySelectorAll(".current .sent button")) {
      key.ariaPressed = Number(key.dataset.stop) === this.stop;
    }
    const [before, after] = this.find(".sides").children;
    const isBefore = this.stop === Number(this.step?.dataset.before);
    const isAfter = this.stop >= Number(this.step?.dataset.after);
    [before.ariaPressed, after.ariaPressed] = [isBefore, isAfter];
    before.disabled = after.disabled = !this.step;
    const when = isBefore ? "Before" : isAfter ? "After" : "During";
    const [line, code] = ["small", "code"].map((tag) => this.step?.querySelector(tag).textContent);
    const caption = this.step ? `${when} line ${line}: ${code}` : "";
    this.find(".caption").textContent = caption;
    this.slider.ariaValueText = caption || "The start";
    if (this.item) this.reveal(this.item);
  }

  // Only the list scrolls: scrollIntoView would move the page under a drag.
  reveal(item) {
    const list = item.parentNode;
    const bottom = item.offsetTop + item.offsetHeight + 40 - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, bottom), item.offsetTop - 30);
  }

  showPanel(hasNoTrace) {
    const stop = this.stop;
    const own = this.panels.find((panel) => Number(panel.dataset.program) === this.stops[stop][2]);
    this.panel = hasNoTrace ? null : (this.chosen ?? own);
    for (const panel of this.panels) {
      panel.hidden = panel !== this.panel || stop < panel.dataset.stop;
      panel.tab.ariaPressed = panel === this.panel;
      // A scenario may have hundreds of runs. One that is over has a tab only while it is shown.
      const isRunning = panel.dataset.stop <= stop && stop < panel.dataset.end;
      const isShown = panel === own || panel === this.panel;
      panel.tab.hidden = panel.matches(".output") && !isRunning && !isShown;
    }
    const idle = this.find(".idle");
    idle.hidden = Boolean(this.panel && !this.panel.hidden);
    idle.textContent = "Nothing is running yet.";
    if (hasNoTrace) idle.textContent = "The trace of this step is left out.";
    if (this.item?.matches(".skipped")) {
      idle.textContent = "This step never ran: the scenario stopped before it.";
    }
    if (!idle.hidden) return;
    if (this.panel.matches(".screen")) this.draw(this.panel === own);
    else this.unfold();
  }

  // A program on pipes: what has gone through them so far.
  unfold() {
    const parts = [...this.panel.querySelectorAll(":scope > [data-stop]")];
    for (const part of parts) part.hidden = part.dataset.stop > this.stop;
    const recent = parts.filter((part) => !part.hidden && part.dataset.stop > this.stepBegan());
    const mark = recent.map((part) => part.querySelector("mark")).find(Boolean);
    const frame = this.find(".window");
    frame.scrollTo(0, 0);
    const newest = mark ?? recent[0] ?? parts.findLast((part) => !part.hidden);
    if (newest) bringIntoView(frame, newest.querySelector(".pipe") ?? newest);
  }

  stepBegan() {
    return Number(this.step?.dataset.before ?? 0);
  }

  draw(hasMarks) {
    const program = Number(this.panel.dataset.program);
    const screen = this.screens.findLast((each) => each[0] <= this.stop && each[1] === program);
    if (!screen) return this.panel.replaceChildren();
    const [, , [columns, height], cursor, rows] = screen;
    this.panel.style.cssText = `--columns:${columns};--rows:${height}`;
    const isSmaller = this.screens.some((each) => each[2][0] > columns || each[2][1] > height);
    this.panel.classList.toggle("smaller", isSmaller);
    this.panel.replaceChildren(...rows.map((number) => ROWS[number].cloneNode(true)));
    for (const kind of hasMarks ? ["wrong", "matched"] : []) {
      for (const [row, column, width] of this[kind][this.stop] ?? []) {
        this.panel.append(make("mark", kind, { row, column, width }));
      }
    }
    if (cursor) this.panel.append(make("span", "cursor", { row: cursor[0], column: cursor[1] }));
    const telling = this.panel.querySelector("mark, .cursor");
    if (telling) bringIntoView(this.find(".window"), telling);
  }
}
