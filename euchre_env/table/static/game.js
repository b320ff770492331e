// The live game. The server holds it; this follows it, paces it, and sends one request for each move.

import { isFriend, routeOf, visit } from "./address.js";
import { THINKING, api, insist } from "./api.js";
import { toast } from "./dialogs.js";
import { sleep } from "./dom.js";

// Milliseconds before a computer's move, and for which a finished trick stays.
const PACES = { slow: [1300, 2400], normal: [700, 1500], fast: [300, 800], instant: [0, 0] };
const SWEEP = 260;
const LONG_POLL = 30_000;

/** One visit to one game. `onchange(before)` is called whenever there is something new to draw. */
export class LiveGame {
  constructor(place, state, onchange, onlost) {
    Object.assign(this, { place, route: routeOf(place), onchange, onlost, isOpen: true });
    // What the player opened or pressed. No computer's move changes these.
    Object.assign(this, { paused: false, recalled: null });
    Object.assign(this, { state, trickStage: "gone" });
  }

  start() {
    this.show(this.state);
    this.drive();
    this.listen();
  }

  get isShared() {
    return isFriend(this.place) || this.state.has_links;
  }

  update(changes = {}) {
    Object.assign(this, changes);
    if (this.isOpen) this.onchange();
    this.wake?.();
  }

  /** A finished trick is left to be seen before anything that follows it. */
  receive(state) {
    if (!state || !this.isOpen || state.version < (this.waiting ?? this.state).version) return;
    if (state.version === this.state.version) this.update({ state });
    else if (this.trickStage === "gone") this.show(state);
    else this.waiting = state;
  }

  show(state) {
    const before = this.state.version < state.version ? this.state : null;
    if (state.hand_number !== this.state.hand_number) this.recalled = null;
    Object.assign(this, { state, waiting: null, sent: null, trouble: null });
    // What belongs to one decision. `layout` holds the cards picked so far for going under.
    Object.assign(this, { hint: null, isHintComing: false, alone: false, layout: null });
    this.trickStage = before && state.scene.tricks.at(-1)?.complete ? "shown" : "gone";
    this.onchange(before);
    this.wake?.();
  }

  /** Friends are not kept waiting by one player's look at the last trick. */
  get waitsForReader() {
    return Boolean(this.recalled) && !this.isShared;
  }

  /** Wait, and then for as long as the player has paused or is reading something. */
  async linger(milliseconds) {
    await sleep(milliseconds);
    const isReading = () => document.querySelector("dialog[open]") || this.waitsForReader;
    while (this.isOpen && !this.waiting && (this.paused || isReading())) await sleep(100);
  }

  /** What this page has to ask for, with no move from its player. */
  get chore() {
    const { kind, scene, is_won: isWon, is_computers_turn: isComputers } = this.state;
    if (this.sent || this.trouble) return null;
    return isComputers ? "step" : kind === "watch" && !scene.to_act && !isWon ? "deal" : null;
  }

  async drive() {
    for (let thinking = 0; this.isOpen;) {
      const { version, pace } = this.state;
      const [movePause, trickPause] = PACES[pace];
      if (this.trickStage === "shown") {
        await this.linger(trickPause);
        this.update({ trickStage: "sweeping" });
        await sleep(trickPause && SWEEP);
        this.update({ trickStage: "gone" });
        this.receive(this.waiting);
      } else if (this.chore) {
        // The time that a computer took over the last move comes off the pause.
        await this.linger(this.chore === "deal" ? 2 * trickPause : Math.max(movePause - thinking, 0));
        const started = performance.now();
        if (this.isOpen && version === this.state.version && this.chore) await this.send(this.chore);
        thinking = performance.now() - started;
      } else {
        await new Promise((resolve) => (this.wake = resolve));
      }
    }
  }

  /** The request names the position that it answers, so however often it is sent it acts once. */
  async send(route, fields = {}) {
    const { version } = this.state;
    if (this.sent) return;
    this.update({ sent: fields.action ?? route });
    const isWanted = () => this.isOpen && this.state.version === version;
    try {
      this.receive(await insist(`${this.route}/${route}`, { version, ...fields }, { isWanted, ...route === "step" && THINKING }));
    } catch (error) {
      if (error.status === 404) return this.onlost(error);
      this.receive(await insist(this.route, null, { isWanted }).catch(() => null));
      if (!isWanted() || this.waiting) return;
      // A seat may have been given to a friend while its computer was asked.
      const isMoot = route === "step" && !this.state.is_computers_turn;
      this.update({ sent: null });
      if (isMoot) return;
      // A chore is not tried again unasked, so the reason stays on the table.
      if (route === this.chore) this.update({ trouble: error.message });
      else toast(error.message);
    }
  }

  move(action) {
    this.recalled = null;
    return this.send("move", { action });
  }

  async goUnder(cards) {
    for (const action of ["go under", ...cards.map((card) => `show ${card}`)]) {
      if (this.isOpen && this.state.legal.includes(action)) await this.move(action);
    }
  }

  /** With friends at the table, hear of their moves at once. */
  async listen() {
    let stamp = this.state.stamp;
    while (this.isOpen) {
      if (!this.isShared) {
        await sleep(200);
        continue;
      }
      const options = { isLong: true, patience: LONG_POLL };
      try {
        // After a failure, ask for the game as it stands, so that the notice ends as soon as it can.
        const state = await api(`${this.route}/next?stamp=${stamp}`, null, options)
          .catch(() => insist(this.route, null, { isWanted: () => this.isOpen }));
        stamp = state?.stamp;
        this.receive(state);
      } catch (error) {
        if (error.status === 404 && this.isOpen) return this.onlost(error);
        await sleep(1000);
      }
    }
  }

  async askForHint() {
    const { version } = this.state;
    const isWanted = () => this.isOpen && version === this.state.version;
    if (this.isHintComing) return;
    this.update({ isHintComing: true, recalled: null });
    try {
      const hint = await insist(`${this.route}/hint`, { version }, { isWanted, ...THINKING });
      if (isWanted()) this.hint = hint;
    } catch (error) {
      if (isWanted()) toast(error.message);
    }
    if (isWanted()) this.update({ isHintComing: false });
  }

  async practise(route, body = {}) {
    const { address } = await api(`${this.route}/${route}`, body);
    if (isFriend(this.place) && this.state.kind !== "practice") sessionStorage.setItem("origin", this.place);
    visit({ place: address });
  }

  leavePractice() {
    visit({ place: this.state.origin ?? sessionStorage.getItem("origin") ?? this.place });
  }

  async review() {
    visit({ place: this.place, review: (await insist(`${this.route}/reviews`, {})).key, seat: this.state.seat });
  }
}

export async function startGame(kind) {
  const { id } = await api("games", { kind });
  visit({ place: id });
  return id;
}
