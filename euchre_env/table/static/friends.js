// Friends at the table: the host's links, and a friend's name.

import { insist } from "./api.js";
import { confirmed, openDialog, toast } from "./dialogs.js";
import { button, html, redraw } from "./dom.js";
import { SEATS } from "./words.js";

const ROLES = { N: "your partner", E: "an opponent", W: "an opponent", S: "your own seat, on another device" };

function linkField(link, seat) {
  const copy = async () => {
    document.querySelector(`[data-link="${seat}"]`).select();
    // Browsers give the clipboard only to secure pages, which a table on a home network is not.
    if (navigator.clipboard) await navigator.clipboard.writeText(link);
    else document.execCommand("copy");
    toast("the link is copied");
  };
  return html("span", { class: "link-field" },
    html("input", { value: link, readonly: true, "data-link": seat, "aria-label": `Link to ${SEATS[seat]}'s seat` }),
    button("Copy", copy));
}

export async function openFriends(page) {
  const { game } = page;
  const dialog = openDialog("Friends");
  if (game.state.kind !== "play") {
    redraw(dialog.body, html("p", {}, "Friends can join a game of your own. Start one under New game."));
    return;
  }
  let [links, { address }] = await Promise.all([insist(`${game.route}/links`), insist("setup")]);
  const change = async (seat, method) => {
    links = await insist(`${game.route}/links/${seat}`, null, { method });
    game.receive(await insist(game.route));
  };
  const withdraw = async (seat, name) => {
    if (!name || await confirmed("Hand over the seat?", `A computer plays on for ${name}, whose link stops working.`, "Hand it over")) {
      await change(seat, "DELETE");
    }
  };
  const row = ([seat, role]) => {
    const name = game.state.friends[seat];
    const who = seat === "S" ? "" : name ?? (links[seat] ? "Invited, and not here yet" : game.state.names[seat][1]);
    return html("li", { "data-key": seat },
      html("span", {}, html("strong", {}, `${SEATS[seat]}, ${role}`), html("small", {}, who)),
      links[seat] ? button(seat === "S" ? "Withdraw" : "Hand to a computer", () => withdraw(seat, name), { "data-key": `withdraw ${seat}` })
        : button("Make a link", () => change(seat, "PUT"), { "data-key": `invite ${seat}` }),
      links[seat] && linkField(`${address ?? `${location.origin}/`}#seat/${links[seat]}`, seat));
  };
  page.onDraw = () => redraw(dialog.body,
    html("p", {}, "Send each friend a link. It gives one seat in this game, and computers fill the rest."),
    !address && html("p", { class: "remarks" },
      "Only this computer can reach the table. For other devices, start it with: euchre serve --host 0.0.0.0"),
    html("ul", { class: "rows" }, Object.entries(ROLES).map(row)));
  page.onDraw();
}

/** Until they give one: the others should know who has sat down. */
export function askName(game) {
  const dialog = openDialog("Take your seat", "narrow");
  const input = html("input", { required: true, maxlength: 24, pattern: ".*\\S.*", autocomplete: "nickname" });
  const onsubmit = async (event) => {
    event.preventDefault();
    game.receive(await insist(`${game.route}/name`, { name: event.target.elements[0].value }, { method: "PUT" }));
    dialog.close("seated");
  };
  dialog.addEventListener("close", () => dialog.returnValue || !game.isOpen || askName(game));
  redraw(dialog.body, html("form", { id: "seating", onsubmit },
    html("p", {}, `You are invited to play Euchre in ${SEATS[game.state.seat]}'s seat.`),
    html("label", { class: "field" }, "Your name", input)));
  redraw(dialog.foot, html("button", { class: "primary", form: "seating" }, "Sit down"));
  dialog.querySelector("input").focus();
}
