"""The database's formats. Each is made from the one before, so a new file goes through them all."""

import sqlite3

from .format_2_seats import turn_seats_into_people

_FORMAT_1 = """
CREATE TABLE games (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    in_browser INTEGER NOT NULL,
    rules TEXT NOT NULL,
    partner TEXT NOT NULL,
    opponents TEXT NOT NULL,
    seed INTEGER NOT NULL,
    version INTEGER NOT NULL,
    origin TEXT,
    started TEXT NOT NULL,
    ended TEXT,
    our_score INTEGER NOT NULL DEFAULT 0,
    their_score INTEGER NOT NULL DEFAULT 0,
    counted INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE hands (
    game TEXT NOT NULL REFERENCES games,
    number INTEGER NOT NULL,
    deal TEXT NOT NULL,
    actions TEXT NOT NULL,
    points INTEGER,
    maker TEXT,
    alone INTEGER NOT NULL,
    our_tricks INTEGER NOT NULL,
    counted INTEGER NOT NULL,
    PRIMARY KEY (game, number)
);
CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL)
"""
_FORMAT_2 = """
CREATE TABLE seats (
    token TEXT PRIMARY KEY,
    game TEXT NOT NULL REFERENCES games,
    seat TEXT NOT NULL,
    name TEXT,
    UNIQUE (game, seat)
);
CREATE TABLE reviews (key TEXT PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE reviewed_deals (key TEXT PRIMARY KEY, report TEXT NOT NULL)
"""
# Format 2 kept no names. A record that bears the date of no game at this table was uploaded.
_FORMAT_3 = """
CREATE TABLE uploads (
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    about TEXT,
    added TEXT,
    person TEXT NOT NULL REFERENCES people,
    PRIMARY KEY (person, key)
);
INSERT INTO uploads (key, name, person) SELECT key, 'An uploaded game', 'host' FROM reviews
WHERE NOT EXISTS (
    SELECT 1 FROM games WHERE instr(CAST(record AS TEXT), '"date": "' || started || '"')
) ORDER BY rowid;
CREATE TABLE par_hands (
    game TEXT NOT NULL REFERENCES games,
    number INTEGER NOT NULL,
    seat TEXT NOT NULL,
    calling REAL,
    play REAL,
    left_out TEXT,
    PRIMARY KEY (game, number, seat)
);
CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT, latest TEXT REFERENCES games);
INSERT INTO people (id, latest) SELECT 'host', coalesce(
    (SELECT id FROM games JOIN preferences ON name = 'latest' AND value = id),
    (SELECT id FROM games WHERE in_browser AND kind = 'play' ORDER BY rowid DESC)
);
DELETE FROM preferences WHERE name = 'latest';
CREATE TABLE devices (
    digest TEXT PRIMARY KEY,
    person TEXT NOT NULL REFERENCES people,
    is_signed_in INTEGER NOT NULL
);
CREATE TABLE new_games (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    in_browser INTEGER NOT NULL,
    rules TEXT NOT NULL,
    partner TEXT NOT NULL,
    opponents TEXT NOT NULL,
    seed INTEGER NOT NULL,
    version INTEGER NOT NULL,
    origin TEXT,
    started TEXT NOT NULL,
    ended TEXT,
    our_score INTEGER NOT NULL DEFAULT 0,
    their_score INTEGER NOT NULL DEFAULT 0,
    owner TEXT NOT NULL REFERENCES people,
    next TEXT REFERENCES games
);
INSERT INTO new_games SELECT id, kind, in_browser, rules, partner, opponents, seed, version, origin,
    started, ended, our_score, their_score, 'host', NULL FROM games ORDER BY rowid;
DROP TABLE games;
ALTER TABLE new_games RENAME TO games;
ALTER TABLE hands RENAME TO old_hands;
CREATE TABLE hands (
    game TEXT NOT NULL REFERENCES games,
    number INTEGER NOT NULL,
    deal TEXT NOT NULL,
    actions TEXT NOT NULL,
    movers TEXT NOT NULL,
    points INTEGER,
    maker TEXT,
    alone INTEGER NOT NULL,
    our_tricks INTEGER NOT NULL,
    PRIMARY KEY (game, number)
);
INSERT INTO hands SELECT game, number, deal, actions, '[]', points, maker, alone, our_tricks FROM old_hands;
ALTER TABLE seats RENAME TO old_seats;
CREATE TABLE seats (
    game TEXT NOT NULL REFERENCES games,
    seat TEXT NOT NULL,
    person TEXT REFERENCES people,
    status TEXT NOT NULL,
    UNIQUE (game, person)
);
CREATE UNIQUE INDEX one_to_a_seat ON seats (game, seat) WHERE status IN ('seated', 'awaited');
CREATE TABLE links (
    token TEXT PRIMARY KEY,
    game TEXT NOT NULL REFERENCES games,
    seat TEXT,
    person TEXT REFERENCES people,
    gives_key INTEGER NOT NULL
);
CREATE TABLE notes (
    id INTEGER PRIMARY KEY,
    game TEXT NOT NULL REFERENCES games,
    kind TEXT NOT NULL,
    seat TEXT NOT NULL,
    person TEXT REFERENCES people
);
CREATE INDEX notes_by_game ON notes (game);
CREATE TABLE credits (
    game TEXT NOT NULL REFERENCES games,
    number INTEGER NOT NULL,
    person TEXT NOT NULL REFERENCES people,
    seat TEXT NOT NULL,
    against TEXT NOT NULL,
    counted INTEGER NOT NULL,
    PRIMARY KEY (game, number, seat)
);
CREATE INDEX credits_by_person ON credits (person);
ALTER TABLE reviews ADD COLUMN movers TEXT
"""
# Any local program could learn format 3's key, so a new one is made. The old one still names the
# friends' cookies. Seats may now also have the statuses 'away' and 'expected'.
_FORMAT_4 = """
UPDATE preferences SET name = 'secret' WHERE name = 'key';
ALTER TABLE links RENAME COLUMN gives_key TO makes_host
"""
_STEPS = (_FORMAT_1, _FORMAT_2, _FORMAT_3, _FORMAT_4)
DATABASE_FORMAT = len(_STEPS)


def upgrade(sql: sqlite3.Connection, version: int) -> None:
    """Foreign keys must be off, as SQLite's recipe for rebuilding a table has it."""
    for made, step in list(enumerate(_STEPS, 1))[version:]:
        for statement in step.split(";"):
            sql.execute(statement)
        if step is _FORMAT_3:
            turn_seats_into_people(sql)
        sql.execute(f"PRAGMA user_version = {made}")
