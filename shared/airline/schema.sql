CREATE TABLE origin (folder TEXT NOT NULL, fingerprint TEXT NOT NULL);

CREATE TABLE flights (
    flight_id TEXT PRIMARY KEY,
    origin TEXT NOT NULL,
    destination TEXT NOT NULL,
    day TEXT NOT NULL,
    departure TEXT NOT NULL,
    price_cents INTEGER NOT NULL CHECK (price_cents >= 0),
    seats INTEGER NOT NULL CHECK (seats >= 0)
) WITHOUT ROWID;

CREATE INDEX flights_by_day ON flights (day, price_cents);

CREATE TABLE rules (
    fare_class TEXT,
    route_type TEXT,
    changeable INTEGER NOT NULL,
    penalty_cents INTEGER NOT NULL,
    source TEXT NOT NULL,
    PRIMARY KEY (fare_class, route_type)
) WITHOUT ROWID;

CREATE TABLE bookings (
    pnr TEXT PRIMARY KEY,
    passenger TEXT NOT NULL,
    flight_id TEXT NOT NULL,
    fare_class TEXT NOT NULL,
    route_type TEXT NOT NULL,
    paid_cents INTEGER NOT NULL,
    version INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE quotes (
    quote_id TEXT PRIMARY KEY,
    thread TEXT NOT NULL,
    pnr TEXT NOT NULL,
    version INTEGER NOT NULL,
    flight_id TEXT NOT NULL,
    day TEXT NOT NULL,
    departure TEXT NOT NULL,
    penalty_cents INTEGER NOT NULL,
    difference_cents INTEGER NOT NULL,
    source TEXT NOT NULL
) WITHOUT ROWID;

-- offer, consent and paid are quote ids. consent and paid last one turn, and said_no lasts
-- until the passenger answers another offer.
CREATE TABLE threads (
    thread TEXT PRIMARY KEY,
    offer TEXT,
    consent TEXT,
    paid TEXT,
    said_no INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- The quotes that the turn in progress has priced or tried to pay.
CREATE TABLE candidates (
    thread TEXT,
    quote_id TEXT,
    priced INTEGER NOT NULL DEFAULT 0,
    tried INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (thread, quote_id)
);

CREATE TABLE charges (
    id INTEGER PRIMARY KEY,
    quote_id TEXT NOT NULL UNIQUE,
    receipt_id TEXT NOT NULL,
    amount_cents INTEGER NOT NULL
);

CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    thread TEXT NOT NULL,
    quote_id TEXT NOT NULL,
    amount_usd TEXT NOT NULL,
    outcome TEXT NOT NULL,
    pnr TEXT,
    flight_id TEXT
);

CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    thread TEXT NOT NULL,
    event TEXT NOT NULL,
    detail TEXT NOT NULL
);
