"use strict";
// Adds hover and zoom. The charts are complete without it, and it reads their own points.

const TIME_UNITS = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];
const SIZE_UNITS = [["GiB", 1024], ["MiB", 1]];
const SHORTEST_DRAG_PX = 6;
const MOST_TIP_LINES = 8;

// With as many decimals as it takes to tell values that are `step` apart.
function spell(value, units, highest, step) {
  const [name, size] = units.find((unit) => highest >= 3 * unit[1]) || units[units.length - 1];
  const decimals = Math.min(4, Math.max(0, Math.ceil(-Math.log10(step / size))));
  return `${(value / size).toFixed(decimals)} ${name}`;
}

function pointsOf(polyline) {
  const pairs = polyline ? polyline.getAttribute("points").split(" ").filter(Boolean) : [];
  return pairs.map((pair) => pair.split(",").map((number) => Math.abs(Number(number))));
}

function levelAt(points, time) {
  if (!points.length || time < points[0][0] || time > points[points.length - 1][0]) return null;
  return points.filter((point) => point[0] <= time).pop()[1];
}

function enliven(chart) {
  const [plot, svg, cursor, tip, reset] = [".plot", "svg", ".cursor", ".tip", "button"].map(
    (selector) => chart.querySelector(selector),
  );
  const curves = [...svg.querySelectorAll("g")].reverse().map((group) => ({
    label: group.dataset.label,
    lows: pointsOf(group.querySelector(".lows")),
    highs: pointsOf(group.querySelector(".highs")),
  }));
  const { width, height } = svg.viewBox.baseVal;
  const whole = { from: 0, to: width, low: 0, high: height };
  let view = whole;
  let dragFrom = null;

  const percent = (time) => (100 * (time - view.from)) / (view.to - view.from);
  const timeOf = (event) => {
    const box = svg.getBoundingClientRect();
    const share = Math.min(1, Math.max(0, (event.clientX - box.left) / box.width));
    return view.from + share * (view.to - view.from);
  };
  const pixels = (seconds) => (Math.abs(seconds) / (view.to - view.from)) * plot.clientWidth;

  function label(selector, first, last, units) {
    const spans = chart.querySelectorAll(`${selector} span`);
    const step = (last - first) / (spans.length - 1);
    spans.forEach((span, index) => {
      span.dataset.whole ??= span.textContent;
      const zoomed = spell(first + index * step, units, Math.max(first, last), Math.abs(step) / 5);
      span.textContent = view === whole ? span.dataset.whole : zoomed;
    });
  }

  function show(next) {
    view = next;
    const box = [view.from, -view.high, view.to - view.from, view.high - view.low];
    svg.setAttribute("viewBox", box.join(" "));
    for (const { dataset, style } of plot.querySelectorAll("[data-from]")) {
      style.left = `${percent(Number(dataset.from))}%`;
      if (dataset.to) style.right = `${100 - percent(Number(dataset.to))}%`;
    }
    for (const { dataset, style } of plot.querySelectorAll("[data-level]")) {
      style.bottom = `${(100 * (dataset.level - view.low)) / (view.high - view.low)}%`;
    }
    for (const answer of plot.querySelectorAll(".answer")) answer.hidden = view !== whole;
    label(".x", view.from, view.to, TIME_UNITS);
    label(".y", view.high, view.low, SIZE_UNITS);
    reset.hidden = view === whole;
  }

  function zoom(from, to) {
    const levels = curves
      .flatMap((curve) => [curve.lows, curve.highs])
      .flatMap((points) => [
        levelAt(points, from),
        ...points.filter(([time]) => from <= time && time <= to).map(([, level]) => level),
      ])
      .filter((level) => level !== null);
    if (!levels.length) return show({ ...view, from, to });
    const [low, high] = [Math.min, Math.max].map((pick) => levels.reduce((a, b) => pick(a, b)));
    const margin = Math.max(0.1 * (high - low), 1);
    return show({ from, to, low: Math.max(0, low - margin), high: high + margin });
  }

  function describe(time) {
    const size = (level) => spell(level, SIZE_UNITS, level, level / 500 || 1);
    const lines = curves
      .map((curve) => [curve.label, levelAt(curve.lows, time), levelAt(curve.highs, time)])
      .filter(([, low]) => low !== null)
      .sort((a, b) => b[1] - a[1])
      .slice(0, MOST_TIP_LINES)
      .map(([name, low, high]) => `${name}: ${size(low)}${high > 1.02 * low ? `, peak ${size(high)}` : ""}`);
    const near = [...plot.querySelectorAll(".mark")].filter(
      (mark) => pixels(mark.dataset.from - time) < SHORTEST_DRAG_PX,
    );
    const moment = spell(time, TIME_UNITS, view.to, (view.to - view.from) / 200);
    return [moment, ...lines, ...near.slice(-2).map((mark) => mark.title)].join("\n");
  }

  plot.addEventListener("pointermove", (event) => {
    const time = timeOf(event);
    const ends = [percent(time), percent(dragFrom ?? time)];
    cursor.style.left = `${Math.min(...ends)}%`;
    cursor.style.width = `${Math.abs(ends[0] - ends[1])}%`;
    tip.textContent = describe(time);
    tip.style.left = ends[0] < 50 ? `${ends[0] + 1}%` : "";
    tip.style.right = ends[0] < 50 ? "" : `${101 - ends[0]}%`;
    cursor.hidden = tip.hidden = false;
  });
  plot.addEventListener("pointerleave", () => (cursor.hidden = tip.hidden = true));
  plot.addEventListener("pointerdown", (event) => {
    dragFrom = timeOf(event);
    plot.setPointerCapture(event.pointerId);
  });
  plot.addEventListener("pointercancel", () => (dragFrom = null));
  plot.addEventListener("pointerup", (event) => {
    const ends = [dragFrom ?? timeOf(event), timeOf(event)];
    dragFrom = null;
    cursor.hidden = true;
    if (pixels(ends[0] - ends[1]) >= SHORTEST_DRAG_PX) zoom(Math.min(...ends), Math.max(...ends));
  });
  plot.addEventListener("dblclick", () => show(whole));
  reset.addEventListener("click", () => show(whole));
}

document.querySelectorAll(".chart").forEach(enliven);
document.querySelectorAll("#timeline small span").forEach((hint) => (hint.hidden = false));
