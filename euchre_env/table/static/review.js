// A reviewed game: the replay, the chance of winning, each player's sums and the mistakes.

import { streamed } from "./api.js";
import { shareChart } from "./chart.js";
import { button, dataTable, html, openDialog, redraw } from "./dom.js";
import { stepper } from "./replay.js";
import { SEATS, actionText } from "./words.js";

const GRADES = { best: "Best.", good: "Good.", mistake: "Mistake.", blunder: "Blunder." };
const isFault = (move) => move?.grade === "mistake" || move?.grade === "blunder";

/** Every frame of the game. Where a deal has no figures, the chance stays as it last was. */
function stepsOf(report) {
  let chance = report.deals.find((deal) => deal.win_chances)?.win_chances[0];
  return report.deals.flatMap((deal, number) => deal.frames.map((frame, index) => {
    chance = deal.win_chances?.[index] ?? chance;
    return { frame, number, chance, move: deal.moves[index - 1] };
  }));
}

function note({ move, number }) {
  const grade = move?.grade && html("strong", { class: move.grade }, GRADES[move.grade]);
  return [grade, isFault(move) && ` ${move.comment}.`, html("small", {}, ` Deal ${number + 1}.`)];
}

function sums(report) {
  const rows = report.players.map((player) => [`${player.seat} ${player.name}`,
    `${player.best} of ${player.decisions}`, String(player.mistakes), String(player.blunders),
    `${player.points_cost.toFixed(2)} ± ${player.points_cost_ci95.toFixed(2)}`]);
  return [dataTable(["Player", "Best", "Mistakes", "Blunders", "Points lost"], rows),
    report.luck_and_skill.deals > 0 && html("p", {}, report.summary)];
}

function showReport(dialog, report) {
  const steps = stepsOf(report);
  const remarks = [...report.notes, ...report.deals.flatMap((deal) => deal.problems)];
  const faults = steps.flatMap(({ move, number }, index) => (isFault(move) ? [{
    index, kind: move.grade, title: `Deal ${number + 1}, ${SEATS[move.seat]}: ${actionText(move.action)}`,
  }] : []));
  const graph = html("div");
  const label = "North-South's chance of winning, with all cards known";
  const ticks = steps.flatMap(({ move, number }, index) =>
    (move || number % Math.ceil(report.deals.length / 14) ? [] : [[index, String(number + 1)]]));
  const onmove = (cursor) => steps[0].chance !== undefined && redraw(graph, html("h3", {}, label),
    shareChart(steps.map((step) => step.chance),
      { label, width: 420, height: 170, ticks, dots: faults, cursor, onpick: (index) => replay.go(index) }));
  const names = Object.fromEntries(report.players.map(({ seat, name }) => [seat, [SEATS[seat], name]]));
  const replay = steps.length > 0 && stepper(dialog, steps.map((step) => step.frame),
    { names, titles: ["North-South", "East-West"], note: (index) => note(steps[index]), onmove });
  redraw(dialog.body, html("div", { class: "review" }, replay.element,
    html("div", { class: "findings" }, graph, sums(report),
      html("p", {}, `${report.finished ? "Final score" : "Unfinished at"} ${report.final_score.join("–")}.`),
      remarks.length > 0 && html("ul", { class: "remarks" }, remarks.map((text) => html("li", {}, text))),
      html("h3", {}, faults.length ? "Mistakes" : "No clear mistakes"),
      html("div", { class: "faults" }, faults.map(({ index, kind, title }) =>
        button([html("strong", { class: kind }, kind === "blunder" ? "?? " : "? "), title], () => {
          replay.go(index);
          replay.element.scrollIntoView({ block: "nearest" });
        }))))));
}

export async function openReview(path, file) {
  const dialog = openDialog("Game review", "wide");
  const stop = new AbortController();
  dialog.addEventListener("close", () => stop.abort());
  const bar = html("progress", { "aria-label": "Progress of the review" });
  redraw(dialog.body, html("p", {}, "Going over every decision…"), bar);
  try {
    for await (const { done, of, report } of streamed(path, file, stop.signal)) {
      if (report) showReport(dialog, report);
      else Object.assign(bar, { max: of, value: done });
    }
  } catch (error) {
    redraw(dialog.body, html("p", { role: "alert" }, `No review: ${error.message}.`));
  }
}
