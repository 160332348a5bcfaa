// One panel of a figure. uPlot gives the axes, the cursor and the zoom. The lines are drawn here,
// because each has its own x values, which uPlot's series cannot.
"use strict";

const FONT = 'Helvetica, Arial, "Liberation Sans", sans-serif';
const MARKER_SPACING = 70;
const HOVER_REACH = 28;

function formatNumber(value, digits = 4) {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e7)) {
    return Number(value.toPrecision(digits)).toExponential().replace("+", "");
  }
  const options = Number.isInteger(value) ? {} : { maximumSignificantDigits: digits };
  return value.toLocaleString("en-US", options);
}

// A logarithmic axis is a linear one over decades, which reaches 1e-16 without trouble.
class Scale {
  constructor(axis, isLog) {
    Object.assign(this, { axis, isLog });
  }

  // NaN for a value that is missing, or that the axis cannot show.
  forward(value) {
    if (value === null || value === undefined) return NaN;
    return !this.isLog ? value : value > 0 ? Math.log10(value) : NaN;
  }

  range(places) {
    let [low, high] = [Infinity, -Infinity];
    for (const place of places.filter(Number.isFinite)) {
      [low, high] = [Math.min(low, place), Math.max(high, place)];
    }
    if (low > high) return [0, 1];
    const [floor, ceiling] = [this.forward(this.axis.floor), this.forward(this.axis.ceiling)];
    if (this.isLog && floor < high) low = Math.max(low, floor);
    if (ceiling > low) high = Math.min(high, ceiling);
    const margin = high - low > 1e-9 * Math.abs(high) ? 0.035 * (high - low) : 0.5;
    return [low - margin, high + margin];
  }

  options(space) {
    const shared = {
      label: this.axis.label,
      labelFont: `13px ${FONT}`,
      labelSize: 20,
      font: `12px ${FONT}`,
      stroke: "#222",
      space,
      grid: { stroke: "#ececec", width: 1 },
      ticks: { stroke: "#555", width: 1, size: 4 },
      values: (_, ticks) => ticks.map((tick) => formatNumber(tick, 6)),
    };
    if (!this.isLog) return shared;
    const values = (_, ticks) =>
      ticks.map((tick) =>
        ticks.every(Number.isInteger) ? powerOfTen(tick) : formatNumber(Number((10 ** tick).toPrecision(8)), 6),
      );
    const splits = (_, __, low, high, step) => logTicks(low, high, step);
    return { ...shared, values, splits, incrs: [1e-6, 1e-3, 1, 2, 3, 4, 5, 10, 50] };
  }
}

function powerOfTen(power) {
  const raise = (digit) => (digit === "-" ? "⁻" : "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]);
  return `10${[...String(power)].map(raise).join("")}`;
}

// Decades `step` apart; within two decades, 1, 2 and 5 times each; within one, round numbers.
function logTicks(low, high, step) {
  const multiples = (from, to, stride) =>
    Array.from({ length: Math.floor((to - from) / stride) + 2 }, (_, count) => (Math.floor(from / stride) + count) * stride);
  const nice = (decade) => [decade, 2 * decade, 5 * decade];
  let ticks = multiples(low, high, Math.ceil(step));
  if (high - low < 0.8) {
    const least = (10 ** high - 10 ** low) / 6;
    const decade = 10 ** Math.floor(Math.log10(least));
    const stride = [...nice(decade), 10 * decade].find((candidate) => candidate >= least);
    ticks = multiples(10 ** low, 10 ** high, stride).map(Math.log10);
  } else if (high - low < 2) {
    ticks = ticks.flatMap((power) => nice(10 ** power)).map(Math.log10);
  }
  return ticks.filter((tick) => tick >= low && tick <= high);
}

class Plot {
  // `lines` are {variant, columns}, best first. `onFocus` is told which variant the pointer is on.
  constructor(parent, { panel, shape, lines, rings, logX, logY, onFocus }) {
    Object.assign(this, { parent, panel, shape, rings, onFocus, focus: null });
    [this.x, this.y] = [new Scale(panel.x, logX), new Scale(panel.y, logY)];
    this.lines = lines.map(({ variant, columns }) => {
      const [xs, ys] = [columns[panel.x.column], columns[panel.y.column]];
      const places = (values = []) => values.map((value) => this.y.forward(value));
      const x = xs.middle.map((value) => this.x.forward(value));
      return { variant, xs, ys, x, y: places(ys.middle), low: places(ys.low), high: places(ys.high) };
    });
    const heights = this.lines.flatMap((line) => [...line.y, ...line.low, ...line.high]);
    const extent = [
      this.x.range(this.lines.flatMap((line) => line.x)),
      this.y.range([...heights, ...panel.rules.map((rule) => this.y.forward(rule))]),
    ];
    this.tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
    this.dot = Object.assign(document.createElement("div"), { className: "dot", hidden: true });
    const asGiven = { time: false, range: (_, low, high) => [low, high] };
    const options = {
      ...this.size(),
      padding: [8, 14, 0, 0],
      legend: { show: false },
      cursor: { x: false, y: false, points: { show: false }, drag: { x: true, y: true, dist: 8 } },
      scales: { x: asGiven, y: asGiven },
      axes: [{ ...this.x.options(48), size: 28 }, { ...this.y.options(30), size: 54 }],
      series: [{}, { paths: () => null, points: { show: false } }],
      hooks: { draw: [(plot) => this.draw(plot)], setCursor: [(plot) => this.hover(plot)] },
    };
    this.plot = new uPlot(options, extent, parent);
    this.plot.over.append(this.dot, this.tip);
  }

  size() {
    const width = Math.max(this.parent.clientWidth, 240);
    return { width, height: Math.round(Math.min(400, Math.max(270, 0.74 * width))) };
  }

  resize() {
    if (this.size().width !== this.plot.width) this.plot.setSize(this.size());
  }

  setFocus(variant) {
    this.focus = variant;
    this.plot.redraw(false);
  }

  // In CSS pixels from the corner of the plotting area; null where there is no point.
  pixel(plot, x, y) {
    if (!Number.isFinite(x + y)) return null;
    const near = (place) => Math.max(-2e4, Math.min(2e4, place));
    return [near(plot.valToPos(x, "x")), near(plot.valToPos(y, "y"))];
  }

  isInside(plot, point) {
    const [width, height] = [plot.bbox.width, plot.bbox.height].map((size) => size / uPlot.pxRatio);
    return point !== null && point[0] >= 0 && point[0] <= width && point[1] >= 0 && point[1] <= height;
  }

  draw(plot) {
    const { ctx: pen, bbox } = plot;
    const [width, height] = [bbox.width / uPlot.pxRatio, bbox.height / uPlot.pxRatio];
    const stroke = (path, colour, lineWidth, dash = []) => {
      Object.assign(pen, { strokeStyle: colour, lineWidth, lineJoin: "round" });
      pen.setLineDash(dash);
      pen.stroke(path);
    };
    pen.save();
    pen.translate(bbox.left, bbox.top);
    pen.scale(uPlot.pxRatio, uPlot.pxRatio);
    const frame = new Path2D(`M.5 .5H${width - 0.5}V${height - 0.5}H.5z`);
    stroke(frame, "#555", 1);
    pen.clip(frame);
    for (const rule of this.panel.rules) {
      stroke(new Path2D(`M0 ${plot.valToPos(this.y.forward(rule), "y")}h${width}`), "#777", 1, [1, 3]);
    }
    const isFocus = (line) => line.variant === this.focus;
    for (const line of [...this.lines].reverse().sort((a, b) => isFocus(a) - isFocus(b))) {
      const { colour, fill, dash, marker } = line.variant;
      const pixels = (heights) => heights.map((y, at) => this.pixel(plot, line.x[at], y));
      const [points, low, high] = [line.y, line.low, line.high].map(pixels);
      const opacity = this.focus === null || isFocus(line) ? 1 : 0.14;
      Object.assign(pen, { globalAlpha: 0.15 * opacity, fillStyle: colour });
      for (const edges of stretches(low.map((point, at) => point && high[at] && [point, high[at]]))) {
        pen.fill(outline([...edges.map((edge) => edge[0]), ...edges.map((edge) => edge[1]).reverse()]));
      }
      Object.assign(pen, { globalAlpha: opacity, fillStyle: fill });
      for (const stretch of stretches(points)) {
        stroke(outline(stretch, this.shape === "steps"), colour, isFocus(line) ? 2.6 : 1.6, dash);
      }
      let last = [Infinity, Infinity];
      for (const point of points.filter((point) => this.isInside(plot, point)).reverse()) {
        if (this.shape !== "points" && distance(point, last) < MARKER_SPACING) continue;
        const path = new Path2D();
        path.addPath(new Path2D(marker), { e: point[0], f: point[1] });
        pen.fill(path);
        stroke(path, colour, 1);
        last = point;
      }
    }
    pen.globalAlpha = 1;
    for (const { at: [x, y] } of this.rings) {
      const [centre, ring] = [this.pixel(plot, this.x.forward(x), this.y.forward(y)), new Path2D()];
      if (centre) ring.arc(...centre, 7, 0, 2 * Math.PI);
      stroke(ring, "#222", 1);
    }
    pen.restore();
  }

  hover(plot) {
    const pointer = [plot.cursor.left, plot.cursor.top];
    let nearest = { distance: HOVER_REACH };
    for (const line of pointer[0] < 0 ? [] : this.lines) {
      line.y.forEach((y, at) => {
        const point = this.pixel(plot, line.x[at], y);
        if (this.isInside(plot, point) && distance(point, pointer) < nearest.distance) {
          nearest = { distance: distance(point, pointer), line, at, point };
        }
      });
    }
    const { line, at, point } = nearest;
    const wasShown = !this.tip.hidden;
    this.tip.hidden = this.dot.hidden = !line;
    if (line || wasShown) this.onFocus(line?.variant ?? null);
    if (!line) return;
    const { middle, low, high } = line.ys;
    const band = low && low[at] < high[at] ? ` (${formatNumber(low[at])} to ${formatNumber(high[at])})` : "";
    this.tip.textContent = [
      line.variant.name,
      `${this.panel.x.label}: ${formatNumber(line.xs.middle[at])}`,
      `${this.panel.y.label}: ${formatNumber(middle[at])}${band}`,
    ].join("\n");
    const left = Math.max(-60, Math.min(point[0] + 12, plot.over.clientWidth - this.tip.offsetWidth));
    const top = point[1] > 80 ? point[1] - 12 - this.tip.offsetHeight : point[1] + 14;
    this.tip.style.translate = `${left}px ${top}px`;
    this.dot.style.translate = `${point[0]}px ${point[1]}px`;
  }
}

function distance(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

// The runs of items between missing ones.
function stretches(items) {
  const runs = [[]];
  for (const item of items) item ? runs.at(-1).push(item) : runs.push([]);
  return runs.filter((run) => run.length > 1);
}

function outline(points, inSteps = false) {
  const path = new Path2D();
  points.forEach(([x, y], at) => {
    if (inSteps && at > 0) path.lineTo(x, points[at - 1][1]);
    path.lineTo(x, y);
  });
  return path;
}
