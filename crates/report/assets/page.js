// The controls of each figure. A figure is read and drawn only when it comes near the screen, so
// a page with hundreds opens as fast as one with two.
"use strict";

const variants = JSON.parse(document.getElementById("variants").textContent);
// A solver that is switched off is off in every figure.
const switchedOff = new Set();
const views = new Map();

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function swatch({ colour, fill, dash, marker }) {
  const shape = (tag, attributes, ...children) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
    made.append(...children);
    return made;
  };
  return shape(
    "svg",
    { class: "swatch", viewBox: "-17 -6 34 12", stroke: colour, "aria-hidden": true },
    shape("path", { d: "M-16 0h32", "stroke-width": 1.6, "stroke-dasharray": dash.join(" ") || "none" }),
    shape("path", { d: marker, fill }),
  );
}

function button(onclick, ...children) {
  return element("button", { type: "button", onclick }, ...children);
}

function switchSolvers(chosen, isOn) {
  chosen.forEach((variant) => (isOn ? switchedOff.delete(variant) : switchedOff.add(variant)));
  for (const view of views.values()) view.invalidate();
}

class View {
  constructor(root) {
    this.figure = JSON.parse(root.querySelector("script").textContent);
    this.lines = this.figure.series.map(({ variant, columns }) => ({ variant: variants[variant], columns }));
    // Each state is the place of an option. A scale that is not chosen is the figure's own.
    this.state = { subject: 0, work: 0, x: null, y: null };
    Object.assign(this, { plots: [], options: [], focus: null, isNear: false, isStale: true });
    const subjects = this.figure.subjects.map((subject) => subject.label);
    const controls = element(
      "div",
      { className: "controls" },
      subjects.length > 1 ? this.choice("Show", "subject", subjects) : "",
      this.choice("Work in", "work", ["iterations", "passes"]),
      this.choice("x", "x", ["log", "linear"]),
      this.choice("y", "y", ["log", "linear"]),
    );
    this.panels = [0, 1].map(() => element("div", { className: "panel" }));
    this.keys = this.lines.map(({ variant }) => this.key(variant));
    this.caption = element("figcaption");
    const all = this.lines.map((line) => line.variant);
    const switches = [true, false].map((isOn) => button(() => switchSolvers(all, isOn), isOn ? "all" : "none"));
    const legend = element("div", { className: "legend" }, ...this.keys, element("span", { className: "choice" }, ...switches));
    root.append(controls, element("div", { className: "panels" }, ...this.panels), legend, this.caption);
    new ResizeObserver(() => this.plots.forEach((plot) => plot.resize())).observe(root);
  }

  choice(title, name, labels) {
    const buttons = labels.map((label, place) => {
      const choose = () => {
        this.state[name] = place;
        if (name === "subject") this.state.y = null;
        this.draw();
      };
      const option = button(choose, label);
      this.options.push({ option, name, place });
      return option;
    });
    const properties = { className: "choice", role: "group", ariaLabel: title };
    return element("span", properties, element("span", {}, title), ...buttons);
  }

  key(variant) {
    const key = button(() => switchSolvers([variant], switchedOff.has(variant)), swatch(variant), variant.name);
    key.onpointerenter = () => this.setFocus(switchedOff.has(variant) ? null : variant);
    key.onpointerleave = () => this.setFocus(null);
    return key;
  }

  setFocus(variant) {
    if (variant === this.focus) return;
    this.focus = variant;
    this.plots.forEach((plot) => plot.setFocus(variant));
  }

  invalidate() {
    this.isStale = true;
    if (this.isNear) this.draw();
  }

  setNear(isNear) {
    this.isNear = isNear;
    if (isNear && this.isStale) this.draw();
  }

  draw() {
    const subject = this.figure.subjects[this.state.subject];
    const panels = [subject.panels[this.state.work], subject.panels[2]];
    const scale = (name) => this.state[name] ?? Number(!panels[0][name].log);
    const state = { ...this.state, x: scale("x"), y: scale("y") };
    this.options.forEach(({ option, name, place }) => (option.ariaPressed = state[name] === place));

    const shows = (panel, line) => [panel.x, panel.y].every((axis) => line.columns[axis.column].middle.length);
    this.lines.forEach((line, at) => {
      this.keys[at].hidden = !panels.some((panel) => shows(panel, line));
      this.keys[at].ariaPressed = !switchedOff.has(line.variant);
    });
    // The old plots go last, so that the page keeps its height and its place.
    const old = this.plots;
    this.plots = panels.map((panel, at) => {
      const lines = this.lines.filter((line) => shows(panel, line) && !switchedOff.has(line.variant));
      const names = lines.map((line) => line.variant.name).join(", ");
      Object.assign(this.panels[at], { role: "img", ariaLabel: `${panel.y.label} against ${panel.x.label}: ${names}` });
      const [logX, logY, onFocus] = [state.x === 0, state.y === 0, (variant) => this.setFocus(variant)];
      const rings = panel.rings.filter((ring) => !ring.variants.some((variant) => switchedOff.has(variants[variant])));
      return new Plot(this.panels[at], { panel, shape: this.figure.shape, lines, rings, logX, logY, onFocus });
    });
    old.forEach((plot) => plot.plot.destroy());
    this.caption.textContent = subject.caption;
    Object.assign(this, { focus: null, isStale: false });
  }
}

const prepared = new Set();

function approach(section, isNear) {
  if (isNear && !prepared.has(section)) {
    prepared.add(section);
    for (const cell of section.querySelectorAll(":scope > .scroll [data-variant]")) {
      cell.prepend(swatch(variants[cell.dataset.variant]));
    }
    const figure = section.querySelector("figure");
    if (figure) views.set(section, new View(figure));
  }
  views.get(section)?.setNear(isNear);
}

const sections = document.querySelectorAll("section");
const observer = new IntersectionObserver(
  (changes) => changes.forEach((change) => approach(change.target, change.isIntersecting)),
  { rootMargin: "600px" },
);
sections.forEach((section) => observer.observe(section));
addEventListener("beforeprint", () => sections.forEach((section) => approach(section, true)));
