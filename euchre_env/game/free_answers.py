"""Reading a move from free text, as people and language models write it.

An answer that is not plain notation is read in three steps: find each *mention* of a move, judge the
writer's *stance* on it from the words around it, and take the one move that is chosen.
"""

import bisect
import contextlib
import re
from enum import Enum, auto
from typing import NamedTuple

from .._util.errors import NotationError
from ..core.cards import CARDS, JACK, JOKER, NO_TRUMP, NONE, SAME_COLOUR
from ..core.one_game import OneGame
from ..core.state import DEFENDING, ROUND_ONE, ROUND_TWO
from .notation import (
    ACTION_TEXT,
    CARD_TEXT,
    CODE_OF,
    RANK_NAMES,
    RANKS,
    SUIT_SYMBOLS,
    TRUMPS,
    parse_action,
    parse_card,
    texts,
)
from .refusals import action_in, legal_code


class Mention(NamedTuple):
    """Words that name a move. `kind` is `card`, `call`, `alone`, `suit`, or a whole action."""

    start: int
    end: int
    kind: str
    value: str = ""  # the card or the trump, if the words settle it


_SUIT_NAME = "(?:club|diamond|heart|spade)s?"
_SYMBOL = f"[{SUIT_SYMBOLS}♧♢♡♤]"
_RANK_NAME = "|".join(RANK_NAMES)
_RANK = f"(?:{_RANK_NAME}|10|[789tjqka])"
# "As", "ah" and "ad" are English words too, so in lower case they must end a clause.
_CODE = r"(?-i:A[DHS])|a[dhs](?= *(?:[.;)\n]|$))|(?!a[dhs])(?:10|[789tjqka])[cdhs]"
_CARD = (
    rf"(?P<rank>{_RANK})[ -]of[ -](?P<suit>{_SUIT_NAME}|{_SYMBOL}|trumps?)"
    rf"|(?P<exact>{_RANK} ?{_SYMBOL}|{_SYMBOL}{_RANK}|(?!a ){_RANK} {_SUIT_NAME}|{_CODE})"
    rf"|(?P<suit_first>{_SUIT_NAME}|trump) (?P<rank_last>{_RANK_NAME})"
    r"|(?P<joker>joker|benny|best bower|(?-i:B)(?![.)] ?\w))"
    r"|(?P<bower>right|left)(?:[ -]bower|(?:(?<=the right)|(?<=the left))(?= *(?:[.,;!\n]|$)))"
    rf"|(?P<only_rank>{_RANK_NAME}|(?:(?<=the )|(?<=my ))(?:10|[789]))"
)
_TRUMP_NAME = rf"{_SUIT_NAME}|{_SYMBOL}|no[ -]?trumps?|(?-i:NT)"
_TRUMP = rf"{_TRUMP_NAME}|next|[cdhsn]"
_ALONE = "alone|solo|loner|by myself|on my own|without (?:my|your|a) partner"
_CALL = (
    r"(?:order(?:ing)?|pick(?:ing)?|tak(?:e|ing)|turn(?:ing)?)"
    r"(?: it| that| him| her| them| (?:the |my )?(?:dealer|partner|upcard|card))? up"
    r"|(?<!in )order(?:ing)?|assist(?:ing)?|call(?:ing)?(?: it)?"
    rf"|(?:(?:nam|mak|tak|declar)(?:e|ing)|bid(?:ding)?)(?: it| trumps?)?(?= (?:{_TRUMP})(?!\w))"
)
_PASS = r"pass(?:ing)?|turn(?:ing)? (?:it down|down)"
_BID = (
    rf"(?P<pass>{_PASS})|(?P<under>go(?:ing)? under)"
    rf"|(?:(?P<alone>{_ALONE})|(?P<call>{_CALL}))(?: (?:in |on |with )?(?P<trump>{_TRUMP}))?"
    rf"|(?P<bare>{_TRUMP_NAME})"
)
_DEFENCE = (
    rf"(?P<pass>{_PASS}|decline|with (?:my|your) partner|together)"
    rf"|(?P<defend>(?:defend(?:ing)? )?(?:{_ALONE}))"
)


def _whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w'])(?:{pattern})(?![\w'])", re.IGNORECASE)


_CARDS = _whole_words(_CARD)
_BIDS = _whole_words(f"{_CARD}|{_BID}")  # the cards come first, as "jack of hearts" is no call
_DEFENCES = _whole_words(_DEFENCE)


def mentions_in(text: str, game: OneGame) -> list[Mention]:
    """Find the words that name the kind of move that is due, legal or not."""
    if game.phase == DEFENDING:
        return [
            Mention(*found.span(), "pass" if found["pass"] else "defend alone")
            for found in _DEFENCES.finditer(text)
        ]
    if game.phase <= ROUND_TWO:
        return [bid for found in _BIDS.finditer(text) if (bid := _bid(found, game))]
    return [Mention(*found.span(), "card", _card(found, game)) for found in _CARDS.finditer(text)]


def _bid(found: re.Match[str], game: OneGame) -> Mention | None:
    kinds = {"pass": "pass", "under": "go under", "alone": "alone", "call": "call", "bare": "suit"}
    kind = next((kind for group, kind in kinds.items() if found[group]), None)
    if kind is None:
        return None
    trump = found["trump"] or found["bare"] or ""
    if trump.lower() == "next":
        trump = TRUMPS[game.upcard_suit ^ SAME_COLOUR]
    return Mention(*found.span(), kind, trump and parse_action(f"call {trump}")[-1])


def _card(found: re.Match[str], game: OneGame) -> str:
    has_trumps = game.trump not in (NONE, NO_TRUMP)
    if found["exact"]:
        return CARD_TEXT[parse_card(found["exact"])]
    if found["joker"]:
        return CARD_TEXT[JOKER]
    if found["bower"]:
        suit = game.trump if found["bower"].lower() == "right" else game.trump ^ SAME_COLOUR
        return CARD_TEXT[8 * suit + JACK] if has_trumps else ""
    if found["only_rank"]:  # "the ace" names a card when just one ace can be chosen
        rank = RANKS[parse_card(f"{found['only_rank']} of clubs")]
        cards = [card for card in texts(game.legal) if card[0] == rank]
        return cards[0] if len(cards) == 1 else ""
    rank, name = found["rank"] or found["rank_last"], found["suit"] or found["suit_first"]
    if not name.lower().startswith("trump"):
        return CARD_TEXT[parse_card(f"{rank} of {name}")]
    return CARD_TEXT[parse_card(f"{rank} of {TRUMPS[game.trump]}")] if has_trumps else ""


class Stance(Enum):
    CHOSEN = auto()  # "I play JH"
    NAMED = auto()  # "JH is the highest trump"
    ASIDE = auto()  # "West led JH", "if I play JH"
    REFUSED = auto()  # "I won't play JH"


class Statement(NamedTuple):
    mention: Mention
    stance: Stance
    link: str  # the words since the mention before it, in lower case


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b")


_SENTENCE_END = re.compile(r"[.!?;\n]|\b(?:so|therefore|thus|hence|(?<!thing )(?<!card )but)\b")
_CLAUSE_END = re.compile(
    r"[,:()\u2013\u2014]| - |\b(?:and|then)\b|(?=\b(?:because|since|although|though|which)\b)"
    r"|(?=\b(?:if|unless|whether)\b)"
)
_CONDITION = _any_word("if|unless|whether|suppose|otherwise")
_LISTING = re.compile(r"\b(?:hand|cards|holding|options|choices|moves): *(?:the )?$")
_LATER = re.compile(r"^(?: first)?,? (?:and )?(?:then|followed by)\b")
_NEGATION = _any_word(
    r"not|never|no|nor|neither|cannot|\w+n't|dont|wont|cant|avoid\w*|refuse|rather than|instead of"
    r"|except|other than|(?:anything|everything|card) but|decided? against|too \w+ (?:to|for)"
    r"|(?:bad|wrong|risky|foolish|unwise|mistake) to|keep\w*|sav(?:e|ing)|hold(?:ing)? (?:back|on)"
    r"|declin\w+|skip\w*|unable|doubt|hate|hesita\w+|reluctant|hardly|forgo|reject|resist|ruled? out"
)
_NEGATION_AFTER = re.compile(
    r" *(?:is|are|was|would|will|seems?|looks?|does|can|wo|here)(?:n't|'t|.{0,20}\b"
    r"(?:not|no|never|too|bad|wrong|worse|worst|poor|weak|risky|mistake|waste\w*|illegal|out|lose))\b"
    r"| *loses\b"
)
_ASIDE = _any_word(
    "could|might|may|can|consider\\w*|tempt\\w*|have(?! to)|had|has|hold\\w*|because|since|which"
    "|although|though|led|played|turned|upcard|beats?|against|they|he|she|opponents?|partner"
    "|dealer|north|east|south|west|options|choices"
)
_ASIDE_AFTER = re.compile(r" *(?:was|were|has been|had been|is (?:winning|the upcard|gone))\b")
_GIVING_REASONS = ("because", "since", "although", "though")
_SPEAKER = re.compile(r"\b(?:i|we)\b")
_VERBS = (
    r"(?:play|lead|discard|throw|toss|drop|dump|slough|sluff|giv|pass|show|choos|pick|select|us"
    r"|go|put|lay|say|said|bid|declar|defend|try|follow|trump|ruff)(?:e|ing)?"
)
_SMALL_WORDS = (
    "i|we|i'll|i'd|i'm|we'll|ill|im|let's|let|me|you|am|will|would|shall|should|must|have to|need|want"
    "|like|prefer|decided?|recommend|suggest|think|guess|believe|gonna|to|the|my|a|it|with|for|in"
    "|away|off|out|down|ahead|suit|card|just|now|here|definitely|probably|simply|ok|okay|well|yes"
    "|sure|alright|please|instead|actually|finally|rather|better|is|it's|trumps|or|maybe|perhaps"
)
_ONLY_CHOOSING = re.compile(rf"\W*(?:(?:{_VERBS}|{_SMALL_WORDS})\b(?!')\W*)*")
_CHOOSER = _any_word(f"{_VERBS}|i|we|let's")
_VERDICT = re.compile(
    r"\b(?:(?:my|best|right|correct|safest|strongest|optimal|final) "
    r"(?:answer|move|choice|play|option|card|decision|bid|lead|action|discard)\b.{0,40}"
    r"\b(?:is|would be|will be)|(?:best|better|right) to)\b(?P<rest>.*)"
)
_VERDICT_AFTER = re.compile(
    r" *(?:it is\b|(?:is|are|as) trumps?$|(?:is|would be|seems|looks) (?:like )?"
    r"(?:the |my )?(?:best|safest|(?:right |correct )?(?:answer|move|choice|play))\b)"
)
_WITH = re.compile(r"\bwith (?:the |my )?$")
_TAKING = _any_word("take|win|beat|cover|trump|ruff|overtrump")
_NOTHING_MORE = re.compile(r"\W*(?:(?:please|now|here|then|instead)\W*)?")
_LIST = re.compile(r"[ ,/]*(?:(?:n?or|and) )?(?:maybe |perhaps )?(?:the |my )?")


def statements(text: str, mentions: list[Mention]) -> list[Statement]:
    words = _masked(text, mentions)
    sentences = _Pieces(words, _SENTENCE_END)
    clauses = _Pieces(words, _SENTENCE_END, _CLAUSE_END)
    found: list[Statement] = []
    for mention in mentions:
        last = found[-1] if found else None
        last_end = last.mention.end if last else 0
        link = words[last_end : mention.start]
        start, end = clauses.around(mention)
        before, after = words[max(start, last_end) : mention.start], words[mention.end : end]
        opening, closing = sentences.around(mention)
        is_question = words[closing : closing + 1] == "?"
        is_later = last and mention.kind == "card" and _LATER.search(link)
        so_far = words, opening, mention.start
        if is_question or is_later or _CONDITION.search(*so_far) or _LISTING.search(*so_far):
            stance = Stance.ASIDE
        else:
            stance = _stance(mention, before, after)
            if last and stance is not Stance.REFUSED:
                stance = _following(last.stance, stance, link, shares_clause=start < last_end)
        found.append(Statement(mention, stance, link))
    return found


def _masked(text: str, mentions: list[Mention]) -> str:
    """Lower the case and keep the length. Mentions are hidden, as "no trump" negates nothing."""
    letters = [letter.lower()[0] for letter in text]
    for mention in mentions:
        letters[mention.start : mention.end] = "x" * (mention.end - mention.start)
    return "".join(letters)


class _Pieces:
    """A text, cut wherever one of some patterns matches."""

    def __init__(self, words: str, *patterns: re.Pattern[str]) -> None:
        cuts = [cut for pattern in patterns for cut in pattern.finditer(words)]
        self._starts = sorted([0, *(cut.end() for cut in cuts)])
        self._ends = sorted([*(cut.start() for cut in cuts), len(words)])

    def around(self, mention: Mention) -> tuple[int, int]:
        start = self._starts[bisect.bisect_right(self._starts, mention.start) - 1]
        return start, self._ends[bisect.bisect_left(self._ends, mention.end)]


def _stance(mention: Mention, before: str, after: str) -> Stance:
    """Judge a mention by the words before and after it in its clause."""
    if _NEGATION.search(before) or _NEGATION_AFTER.match(after):
        return Stance.REFUSED
    speakers = [speaker.start() for speaker in _SPEAKER.finditer(before)]
    if speakers and before[: speakers[-1]].strip() not in _GIVING_REASONS:
        before = before[speakers[-1] :]  # as in "as the dealer I pass"
    verdict = _VERDICT.search(before)
    if verdict and _ONLY_CHOOSING.fullmatch(verdict["rest"]):
        return Stance.CHOSEN
    if _ONLY_CHOOSING.fullmatch(before):
        is_command = mention.kind not in ("card", "suit") and not re.match(r" *(is|would)\b", after)
        is_all = _NOTHING_MORE.fullmatch(after) and before.strip() not in ("in", "with", "with the")
        if _CHOOSER.search(before) or is_command or is_all or _VERDICT_AFTER.match(after):
            return Stance.CHOSEN
    if mention.kind == "card" and speakers and _WITH.search(before) and _TAKING.search(before):
        return Stance.ASIDE if re.search(r"\b(can|could|might)\b", before) else Stance.CHOSEN
    is_aside = _ASIDE.search(before) or _ASIDE_AFTER.match(after)
    return Stance.ASIDE if is_aside else Stance.NAMED


def _following(last: Stance, own: Stance, link: str, shares_clause: bool) -> Stance:
    """A mention's stance in the light of the one before it."""
    if last is Stance.REFUSED and re.match(r"[ ,]*n?or\b", link):
        return last
    if _LIST.fullmatch(link):  # "JH or AH", but not "I won't pass, order it up"
        is_correction = last is Stance.REFUSED and "," in link
        return own if is_correction else last
    if not shares_clause or _SPEAKER.search(link) or last is Stance.NAMED:
        return own
    if last is Stance.CHOSEN and own is Stance.CHOSEN and not re.search(r"\bor\b", link):
        return Stance.NAMED  # "I play JH to go with the AH"
    return own if last is Stance.CHOSEN else last


MOST_CHARACTERS = 20_000  # not counting what is inside <think>
_MOST_MARKERS = 4  # such as "Answer:", counted from the end

_FINAL = re.compile(
    r"\b(?:answer|choice|move|action|decision) *[:=]\s*|\b(?:answer|final \w+) is\b:?\s*",
    re.IGNORECASE,
)
_SECOND_THOUGHT = re.compile(
    r"(?:^|(?<=[.,!\n\u2014])) *(?:actually|wait|no wait|on second thoughts?|scratch that|no(?=[,.!]))\b",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(r"(?:^|[.!] )(?:so|therefore|thus|finally|overall)\b", re.IGNORECASE)
_LIST_ITEM = re.compile(r"[-•] |\d+[.)] ")
_ALTERNATIVE = re.compile(r"\bor\b|/")


class _AmbiguousError(NotationError):
    """An answer that chooses several moves."""


def read_free_answer(game: OneGame, answer: object) -> int:
    """Find the code of the legal action that an answer chooses, or raise with the reason."""
    if not isinstance(answer, str):
        raise NotationError(f"an answer must be text, not {answer!r:.40}")
    text = _plain(answer)
    action = _as_notation(game, text) or _as_prose(game, text)
    if CODE_OF[action] < CARDS:
        # The phase says what is done with a card, and players "discard" on a trick too.
        action = ACTION_TEXT[game.phase][CODE_OF[action]]
    return legal_code(game, action)


def _plain(answer: str) -> str:
    """Strip markup, and a model's thinking, which may have been cut short."""
    text = answer.rpartition("</think>")[2].partition("<think>")[0]
    if len(text) > MOST_CHARACTERS:
        raise NotationError(f"it is longer than {MOST_CHARACTERS:,} characters")
    text = re.sub(r"<answer>|\\boxed", "\nAnswer: ", text.replace("\u2019", "'"))
    text = re.sub(r"</\w+>", "\n", text)
    text = re.sub(r"\\text\w*|[*`#$\"\u201c\u201d\u2018\ufe0f]|(?<!\w)'|'(?!\w)", "", text)
    text = re.sub(r"[_{}\[\]<>]", " ", text)
    lines = (" ".join(line.split()) for line in text.splitlines())
    return "\n".join(filter(None, lines))


def _as_notation(game: OneGame, text: str) -> str | None:
    text = text.strip(".!? ")
    if re.fullmatch(r"(discard |give |show )?a [a-z]{4,}", text, re.IGNORECASE):
        return None  # "a spade" is not the ace
    try:
        return action_in(game, text) if game.phase != DEFENDING or text in CODE_OF else None
    except NotationError:
        return None


def _as_prose(game: OneGame, text: str) -> str:
    text = _SECOND_THOUGHT.split(text)[-1]
    for marker in reversed(list(_FINAL.finditer(text))[-_MOST_MARKERS:]):
        line = text[marker.end() :].partition("\n")[0]
        if action := _as_notation(game, line):
            return action
        if mentions_in(line, game):
            return _chosen_in(game, line)
    try:
        return _chosen_in(game, text)
    except _AmbiguousError:
        with contextlib.suppress(NotationError):
            return _chosen_in(game, _conclusion(game, text))
        raise


def _conclusion(game: OneGame, text: str) -> str:
    """The line after a list, a move on a last line of its own after prose, or a closing "So ..."."""
    *earlier, last = text.splitlines()
    if earlier and _LIST_ITEM.match(earlier[-1]) and not _LIST_ITEM.match(last):
        return last
    if earlier and _as_notation(game, last) and earlier[-1].endswith((".", "!")):
        return last
    _, *conclusions = _CONCLUSION.split(last)
    return conclusions[-1] if conclusions else ""


def _chosen_in(game: OneGame, text: str) -> str:
    said = statements(text, mentions_in(text, game))
    chosen = [one for one in said if one.stance is Stance.CHOSEN]
    if not chosen and len({(one.mention.kind, one.mention.value) for one in said}) == 1:
        chosen = [one for one in said if one.stance is Stance.NAMED and one.mention.kind != "suit"]
    chosen = _not_taken_back(chosen, said)
    if not chosen:
        wanted = "bid" if game.phase <= ROUND_TWO or game.phase == DEFENDING else "card"
        raise NotationError(f"it does not say which {wanted} you choose")
    actions = _bids(game, text, chosen, said) if game.phase <= ROUND_TWO else _moves(chosen)
    if len(actions) > 1:
        raise _AmbiguousError(f"it names more than one move: {', '.join(sorted(actions))}")
    return actions.pop()


def _not_taken_back(chosen: list[Statement], said: list[Statement]) -> list[Statement]:
    refused_at = {
        (one.mention.kind, one.mention.value): one.mention.start
        for one in said
        if one.stance is Stance.REFUSED
    }
    return [
        one
        for one in chosen
        if refused_at.get((one.mention.kind, one.mention.value), -1) < one.mention.start
    ]


def _moves(chosen: list[Statement]) -> set[str]:
    mentions = [one.mention for one in chosen]
    moves = {one.value if one.kind == "card" else one.kind for one in mentions}
    if "" in moves:
        raise NotationError("it does not name one of your cards by its rank and suit")
    return moves


def _bids(game: OneGame, text: str, chosen: list[Statement], said: list[Statement]) -> set[str]:
    """A call can come in parts, as in "Order it up. I'm going alone"."""
    calls = [one for one in chosen if one.mention.kind in ("call", "alone", "suit")]
    others = _moves([one for one in chosen if one not in calls])
    if not calls:
        return others
    trumps = {one.mention.value for one in calls} - {""}
    if not trumps and game.phase != ROUND_ONE:
        raise NotationError("it names no suit, as any call in round two must")
    verbs = _verbs(text, calls, said)
    return others | {f"{verb} {t}" for verb in verbs for t in trumps or {TRUMPS[game.upcard_suit]}}


def _verbs(text: str, calls: list[Statement], said: list[Statement]) -> list[str]:
    """`call` or `alone`, or both where the answer leaves that open."""
    if all(one.mention.kind != "alone" for one in calls):
        is_open = any(one.mention.kind == "alone" and one.stance is Stance.NAMED for one in said)
        return ["call", "alone"] if is_open else ["call"]
    spellings = {text[one.mention.start : one.mention.end] for one in calls}
    is_copied_list = len({spelling.split()[0] for spelling in spellings & CODE_OF.keys()}) > 1
    is_offered = any(_ALTERNATIVE.search(one.link) for one in calls[1:])
    return ["call", "alone"] if is_copied_list or is_offered else ["alone"]
