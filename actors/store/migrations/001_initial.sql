-- Times are milliseconds since 1970.

-- The nodes that may hold VMs. A node that is evicted joins again under a new ID.
CREATE TABLE members (
    id       TEXT PRIMARY KEY,
    name     TEXT NOT NULL,
    address  TEXT NOT NULL,
    expires  BIGINT NOT NULL, -- by the database's clock
    awake    BIGINT NOT NULL,
    crowded  BOOLEAN NOT NULL,
    draining BOOLEAN NOT NULL
);

CREATE TABLE vms (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    folded_name TEXT COLLATE "C" NOT NULL UNIQUE,
    request     BYTEA UNIQUE, -- a digest of the request ID that made it
    arguments   BYTEA,        -- and one of that request's arguments
    created     BIGINT NOT NULL,
    settings    BYTEA,
    holder      TEXT REFERENCES members ON DELETE SET NULL, -- NULL while it sleeps
    epoch       BIGINT NOT NULL,
    root        BYTEA,        -- NULL until its first commit
    usage       BYTEA,
    wake        BIGINT
);
CREATE INDEX vms_by_holder ON vms (holder) WHERE holder IS NOT NULL;
CREATE INDEX vms_by_wake ON vms (wake) WHERE holder IS NULL AND wake IS NOT NULL;

-- A blob is either in data, or at a place in a pack file.
CREATE TABLE blobs (
    hash       BYTEA PRIMARY KEY,
    generation BIGINT NOT NULL, -- the collector's, when it was last written
    leaf       BOOLEAN NOT NULL,
    pack       BIGINT,
    start      BIGINT NOT NULL,
    size       BIGINT NOT NULL,
    data       BYTEA
);
CREATE INDEX blobs_by_pack ON blobs (pack, size) WHERE pack IS NOT NULL;

-- A pin keeps the tree under a root, or every blob written since a generation.
CREATE TABLE pins (
    id         TEXT PRIMARY KEY,
    root       BYTEA,
    generation BIGINT,
    expires    BIGINT NOT NULL -- by the database's clock
);

CREATE TABLE collector (
    generation BIGINT NOT NULL,
    started    BIGINT NOT NULL -- by the database's clock
);
INSERT INTO collector VALUES (1, 0);

CREATE TABLE shares (
    id       TEXT PRIMARY KEY,
    digest   BYTEA NOT NULL UNIQUE, -- of its token, which is not kept
    vm       TEXT NOT NULL REFERENCES vms ON DELETE CASCADE,
    shell    TEXT NOT NULL,
    writable BOOLEAN NOT NULL,
    expires  BIGINT NOT NULL
);
CREATE INDEX shares_by_vm ON shares (vm, expires);

CREATE TABLE secrets (
    name  TEXT PRIMARY KEY,
    value BYTEA NOT NULL
);
