// A line of shares, from 0 to 100%.

import { svg } from "./dom.js";

const [LEFT, TOP, BOTTOM] = [38, 8, 20];

/** `ticks` are [index, label]; `dots` are {index, kind, title}; `onpick` gets an index. */
export function shareChart(shares, { label, width, height, ticks = [], dots = [], cursor, onpick }) {
  const step = (width - LEFT - 12) / Math.max(shares.length - 1, 1);
  const x = (index) => LEFT + step * index;
  const y = (share) => TOP + (1 - share) * (height - TOP - BOTTOM);
  const points = shares.map((share, index) => `${x(index)},${y(share)}`).join(" ");
  const onclick = onpick && ((event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const index = Math.round(((event.clientX - box.left) * width / box.width - LEFT) / step);
    onpick(Math.min(Math.max(index, 0), shares.length - 1));
  });
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, class: "chart", role: "img", "aria-label": label, onclick },
    [0, 0.5, 1].map((share) => [
      svg("line", { x1: LEFT, x2: x(shares.length - 1), y1: y(share), y2: y(share), class: "grid" }),
      svg("text", { x: LEFT - 6, y: y(share) + 4, "text-anchor": "end" }, `${100 * share}%`)]),
    ticks.map(([index, text]) => [
      svg("line", { x1: x(index), x2: x(index), y1: y(0), y2: y(1), class: "grid" }),
      svg("text", { x: x(index), y: height - 5, "text-anchor": index && index === shares.length - 1 ? "end" : "start" }, text)]),
    svg("polygon", { points: `${x(0)},${y(0.5)} ${points} ${x(shares.length - 1)},${y(0.5)}`, class: "area" }),
    svg("polyline", { points, class: "line" }),
    cursor !== undefined && svg("line", { x1: x(cursor), x2: x(cursor), y1: y(0), y2: y(1), class: "cursor" }),
    dots.map(({ index, kind, title }) =>
      svg("circle", { cx: x(index), cy: y(shares[index]), r: 4, class: kind }, svg("title", {}, title))));
}
