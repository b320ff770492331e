// What the table says of the other people: who has come, who has gone, and who is being waited for.

import { confirmed, toast } from "./dialogs.js";
import { button } from "./dom.js";
import { SEATS } from "./words.js";

export const ABSENCES = {
  behind: "is still looking at the last game",
  lost: "has lost the connection",
  elsewhere: "has gone to another game",
  practising: "is playing a practice hand",
};

/** Each note is told once in a browser, even one that was made while its page was closed. */
function newNotes({ id, notes }) {
  const [toldIn, told] = (localStorage.getItem("notes") ?? "").split(" ");
  const unseen = notes.filter((note) => toldIn !== id || note.id > Number(told));
  if (unseen.length) localStorage.setItem("notes", `${id} ${notes.at(-1).id}`);
  return unseen.filter((note) => !note.is_own).slice(-2).map(({ text }) => text);
}

export function tellOfCompany(before, state) {
  const changes = Object.entries(state.next ? {} : state.people).flatMap(([seat, { name, whereabouts }]) => {
    const was = before?.people[seat]?.whereabouts ?? "here";
    if (whereabouts === was || whereabouts === "behind" || (was === "behind" && whereabouts === "here")) return [];
    return `${name} ${ABSENCES[whereabouts] ?? "is back"}.`;
  });
  const news = state.is_won && !before ? [] : [...newNotes(state), ...changes];
  if (news.length) toast(news.join(" "));
}

export async function handToComputer(game, seat) {
  const person = game.newest.people[seat];
  const isOwn = game.newest.is_seated && seat === game.newest.seat;
  const question = isOwn ? ["Leave the game?", "A computer plays on for you, and you can sit down again while it has the seat.", "Leave"]
    : person && ["Hand over the seat?", person.whereabouts === "here"
      ? `A computer plays on for ${person.name}, who cannot come back unless invited.`
      : `A computer plays on until ${person.name} comes back.`, "Hand it over"];
  if (question && !await confirmed(...question)) return;
  const now = game.newest.people[seat];
  if (now?.whereabouts === "here" && person?.whereabouts !== "here") toast(`${now.name} is back, and keeps the seat.`);
  else await game.change(`seats/${seat}/computer`);
}

/** Nothing, if the seat to act has a computer or someone who is here. */
export function waitingForPerson(game) {
  const { people, awaited, scene: { to_act: seat } } = game.state;
  const absence = ABSENCES[people[seat]?.whereabouts];
  if (!absence && !awaited.includes(seat)) return null;
  return [absence ? `Waiting for ${people[seat].name}, who ${absence}. ` : `Waiting for a friend to take ${SEATS[seat]}'s seat. `,
    button("Let a computer play", () => handToComputer(game, seat), { class: "link", "data-key": "stop-waiting" })];
}
