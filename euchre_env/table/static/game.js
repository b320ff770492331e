// The live table. The server holds the game; this paces it, one request for each move.

import { api } from "./api.js";
import { cardFace } from "./cards.js";
import { button, html, redraw, sleep, toast } from "./dom.js";
import { bidding, choice, hintPanel, result, waitingText } from "./prompts.js";
import { felt, scoreboard, trickCards } from "./scene.js";
import { SEATS, actionText, cardName } from "./words.js";

// Milliseconds before a computer's move, and for which a finished trick stays.
const PACES = { slow: [1300, 2400], normal: [700, 1500], fast: [300, 800], instant: [0, 0] };
const SWEEP = 260;
const RETRY = 1500;

export class Table {
  /** `links` opens the dialogs that the table leads to: `review` and `showHand`. */
  constructor(root, setup, links) {
    Object.assign(this, { root, setup, links, turn: 0, paused: false });
  }

  async open(id) {
    this.show(await api(`games/${encodeURIComponent(id)}`));
  }

  async newGame(kind) {
    this.paused = false;
    this.show(await api("games", { kind }));
  }

  async practise(id, number) {
    this.show(await api(`games/${id}/hands/${number}/practice`, {}));
  }

  move(action) {
    return this.send("move", { action });
  }

  async send(route, fields = {}, earliest = null) {
    const { turn, state } = this;
    if (this.sentAt === turn) return;
    this.sentAt = turn;
    try {
      const next = await api(`games/${state.id}/${route}`, { version: state.version, ...fields });
      await earliest;
      if (turn === this.turn) this.show(next);
    } catch (error) {
      if (error.status !== 409) toast(error.status ? error.message : "The server is not answering. Trying again…");
      if (error.status === 409 || !error.status) await this.catchUp(turn);
      else this.stall();
    }
  }

  /** Another tab has moved, or the server is restarting. */
  async catchUp(turn) {
    while (turn === this.turn) {
      try {
        await this.open(this.state.id);
        toast("");
      } catch {
        await sleep(RETRY);
      }
    }
  }

  stall() {
    Object.assign(this, { sentAt: null, paused: this.state.legal.length === 0 });
    this.draw();
  }

  show(state) {
    const before = this.state?.id === state.id && this.state.version + 1 === state.version && this.state;
    const trick = state.scene.tricks.at(-1);
    const played = Boolean(before && before.scene.phase === "play");
    Object.assign(this, { state, hint: null, alone: false, recalling: false, turn: this.turn + 1 });
    this.swept = Boolean(trick?.complete) && !played;
    history.replaceState(null, "", `#${state.id}`);
    this.draw(played);
    this.announce(before);
    this.proceed();
  }

  async proceed() {
    const { turn, state } = this;
    const [movePause, trickPause] = PACES[this.setup.settings.pace];
    const waited = async (milliseconds) => {
      await sleep(milliseconds);
      while (turn === this.turn && document.querySelector("dialog[open], .recalled")) await sleep(100);
      return turn === this.turn;
    };
    if (state.scene.tricks.at(-1)?.complete && !this.swept) {
      if (!await waited(trickPause)) return;
      this.root.querySelector(".middle .trick")?.classList.add("sweeping");
      if (!await waited(trickPause && SWEEP)) return;
      this.swept = true;
      this.draw();
    }
    const deals = state.kind === "watch" && !state.scene.to_act && !state.is_won;
    if (state.legal.length || !(state.scene.to_act || deals)) return;
    // The move is asked for early, so that thinking takes up the pause instead of adding to it.
    if (await waited(deals ? 2 * trickPause : 0) && !this.paused) {
      this.send(deals ? "deal" : "step", {}, sleep(movePause));
    }
  }

  update(changes) {
    Object.assign(this, changes);
    this.draw();
  }

  setAlone(alone) {
    this.update({ alone });
  }

  async askForHint() {
    const { turn, state } = this;
    const hint = await api(`games/${state.id}/hint`, { version: state.version });
    if (turn !== this.turn) return;
    this.update({ hint, alone: hint[0].action.startsWith("alone") });
    document.getElementById("announcer").textContent = `Hint: ${actionText(hint[0].action, cardName)}`;
  }

  get names() {
    const { partner, opponents, kind } = this.state;
    const label = (key) => (Object.hasOwn(this.setup.levels, key) ? this.setup.levels[key].label : key);
    const ours = kind === "watch" ? { N: ["North", label(partner)], S: ["South", label(partner)] }
      : { N: ["North", `Partner, ${label(partner)}`], S: ["You", "South"] };
    return { ...ours, E: ["East", label(opponents)], W: ["West", label(opponents)] };
  }

  drawCard(card, seat) {
    const { legal, refusals, scene } = this.state;
    const action = scene.phase === "discard" ? `discard ${card}` : card;
    if (seat !== "S" || !(legal.includes(action) || card in refusals)) return cardFace(card);
    const refusal = refusals[card];
    return choice(cardFace(card), () => (refusal ? toast(refusal) : this.move(action)), {
      class: ["card-button", this.hint?.[0].action === action && "hinted"],
      "aria-label": refusal ? `${cardName(card)}: ${refusal}` : actionText(action, cardName),
      "aria-disabled": refusal && "true",
      title: refusal,
      "data-key": action,
    });
  }

  drawUpcard(card) {
    const call = `call ${card[1]}`;
    if (this.state.scene.phase !== "round one" || !this.state.legal.includes(call)) return cardFace(card);
    return choice(cardFace(card), () => this.move(call),
      { class: "card-button", "aria-label": `Order up the ${cardName(card)}`, "data-key": "upcard" });
  }

  prompt() {
    const { legal, scene } = this.state;
    if (!legal.length) return [this.paused ? "Paused." : waitingText(this.state), []];
    if (scene.phase === "discard") return ["You picked up. Choose a card to discard.", []];
    if (scene.phase !== "play") return bidding(this);
    return [scene.tricks.at(-1)?.complete === false ? "Your turn." : "Your lead.", []];
  }

  tools(lastTrick) {
    const { kind, legal, origin } = this.state;
    const pause = () => {
      this.update({ paused: !this.paused });
      this.proceed();
    };
    return html("div", { class: "tools" },
      kind !== "watch" && button("Hint", () => this.askForHint(), { disabled: !legal.length, "data-key": "hint" }),
      (kind === "watch" || this.paused) && button(this.paused ? "Resume" : "Pause", pause, { "data-key": "pause" }),
      button("Last trick", () => this.update({ recalling: !this.recalling }),
        { disabled: !lastTrick, "aria-pressed": String(this.recalling), "data-key": "last" }),
      origin && button("Leave practice", () => this.open(origin)));
  }

  overlay(lastTrick) {
    if (this.recalling) {
      return html("section", { class: "panel recalled", "aria-label": "Last trick" },
        button("✕", () => this.update({ recalling: false }), { class: "close", "aria-label": "Close the last trick" }),
        html("h2", {}, `${SEATS[lastTrick.plays[0][0]]} led, ${SEATS[lastTrick.winner]} won`), trickCards(lastTrick));
    }
    if (this.hint) return hintPanel(this.hint, () => this.update({ hint: null }));
    return this.state.scene.outcome && (this.swept || !lastTrick) && result(this);
  }

  draw(arriving = false) {
    const { scene, kind, version } = this.state;
    const lastTrick = scene.tricks.findLast((trick) => trick.complete);
    const [question, answers] = this.prompt();
    redraw(this.root,
      scoreboard(scene),
      felt(scene, {
        names: this.names,
        drawCard: (card, seat) => this.drawCard(card, seat),
        drawUpcard: (card) => this.drawUpcard(card),
        trick: !this.swept && scene.tricks.at(-1),
        arriving,
        overlay: this.overlay(lastTrick),
      }),
      html("section", { class: "controls", "aria-label": "Your move" },
        html("div", { class: "asking" },
          html("p", { class: "question" }, kind === "practice" && html("em", {}, "Practice. "), question),
          html("div", { class: "buttons" }, answers)),
        this.tools(lastTrick)));
    this.root.dataset.version = version;
    if (document.activeElement === document.body) {
      const first = (selector) => this.root.querySelector(`${selector}:not([aria-disabled])`);
      (first(".controls .choice") ?? first(".choice"))?.focus({ preventScroll: true });
    }
  }

  announce(before) {
    const { scene } = this.state;
    const seat = before && before.scene.to_act;
    const trick = scene.tricks.at(-1);
    const news = [];
    if (seat && before.scene.phase === "play") {
      news.push(`${SEATS[seat]} plays the ${cardName(trick.plays.at(-1)[1])}.`);
      if (trick.complete) news.push(`${SEATS[trick.winner]} takes the trick.`);
    } else if (seat && before.scene.phase.startsWith("round")) {
      news.push(`${SEATS[seat]}: ${actionText(scene.seats[seat].bid ?? "pass")}.`);
    } else if (!seat) {
      news.push(`${SEATS[scene.dealer]} deals. The upcard is the ${cardName(scene.upcard)}.`);
    }
    news.push(scene.outcome ?? (this.state.legal.length ? this.prompt()[0] : ""));
    document.getElementById("announcer").textContent = news.join(" ");
  }
}
