"""Inputs in the shapes that users bring. Each function yields the lines of one file, for a scale and a seed."""
from __future__ import annotations

import json
import time
from collections.abc import Iterator
from random import Random

WORDS = ("market river council winter signal garden report engine harbour letter island bridge season doctor "
         "school window travel silver forest camera and the of in to with from after before under").split()
FOREIGN = ["fenêtre", "größer", "año", "東京", "мир", "🌍", '"said"', "end.\n"]
LEVELS = ["debug", "info", "info", "info", "warn", "error"]
START = 1_735_689_600
compact = json.JSONEncoder(separators=(",", ":")).encode


def clock(seconds: int, pattern: str) -> str:
    return time.strftime(pattern, time.gmtime(seconds))


def articles_jsonl(rng: Random, scale: float) -> Iterator[str]:
    """Records of several kB, as Python writes them: with spaces, and with `\\u` escapes."""
    def prose(words: int) -> str:
        return " ".join(rng.choices(WORDS * 3 + FOREIGN, k=words))

    for number in range(int(50_000 * scale)):
        yield json.dumps({
            "id": number, "title": prose(8), "body": prose(rng.randrange(100, 700)),
            "author": {"name": prose(2), "desk": rng.choice(WORDS[:12]), "staff": rng.random() < 0.7},
            "comments": [{"by": rng.randrange(10**6), "score": rng.randrange(-5, 99), "text": prose(rng.randrange(30))}
                         for _ in range(rng.randrange(12))],
            "views": rng.randrange(10**5)})


def logs_jsonl(rng: Random, scale: float) -> Iterator[str]:
    """Keys in any order, and some missing."""
    for number in range(int(1_000_000 * scale)):
        members = [("at", clock(START + number // 3, "%Y-%m-%dT%H:%M:%SZ")), ("level", rng.choice(LEVELS)),
                   ("service", f"svc-{rng.randrange(40)}"), ("status", rng.choice([200, 200, 200, 301, 404, 500])),
                   ("millis", round(rng.expovariate(0.02), 2)), ("trace", rng.randbytes(12).hex()),
                   ("message", " ".join(rng.choices(WORDS, k=rng.randrange(2, 10)))), ("retried", rng.random() < 0.1)]
        rng.shuffle(members)
        yield compact(dict(members[rng.random() < 0.1:]))


def metrics_jsonl(rng: Random, scale: float) -> Iterator[str]:
    """Flat, and nearly all numbers."""
    for number in range(int(1_200_000 * scale)):
        yield compact({"t": START * 1000 + number * 17, "host": rng.randrange(500), "cpu": round(rng.uniform(0, 100), 3),
                       "mem": rng.randrange(1 << 36), "rx": rng.randrange(10**7), "tx": rng.randrange(10**7),
                       "temp": round(rng.gauss(20, 15), 1), "lat": rng.uniform(-90, 90), "lon": rng.uniform(-180, 180),
                       "loss": rng.random() / 10**rng.randrange(8), "ports": [rng.randrange(65536) for _ in range(3)]})


def contacts_csv(rng: Random, scale: float) -> Iterator[str]:
    """Every field quoted, and CRLF."""
    yield '"id","name","city","joined","score","remark"\r'
    for number in range(int(2_500_000 * scale)):
        remark = " ".join(rng.choices([*WORDS, "so,", '""yes""'], k=rng.randrange(7)))
        joined = clock(START - rng.randrange(4 * 10**8), "%Y-%m-%d")
        yield f'"{number}","{rng.choice(WORDS)}, {rng.choice(WORDS)}","{rng.choice(WORDS[:20])}","{joined}","{rng.uniform(0, 10):.2f}","{remark}"\r'


def survey_csv(rng: Random, scale: float) -> Iterator[str]:
    """500 columns."""
    yield ",".join(f"q{column}" for column in range(500))
    pools = [WORDS, [str(n) for n in range(1000)] + [""] * 50, [f"{n / 8:.3f}" for n in range(1000)]]
    for _ in range(int(70_000 * scale)):
        cells = [rng.choices(pool, k=167) for pool in pools]
        yield ",".join([cell for three in zip(*cells) for cell in three][:500])


def ledger_csv(rng: Random, scale: float) -> Iterator[str]:
    """Decimals and dates."""
    yield "entry,account,booked,due,amount,rate,currency"
    days = [clock(START + 86400 * day, "%Y-%m-%d") for day in range(-1500, 100)]
    for number in range(int(3_500_000 * scale)):
        day = rng.randrange(1500)
        yield (f"{number},{rng.randrange(10**5)},{days[day]},{days[day + rng.randrange(90)]},{rng.gauss(0, 9000):.2f},"
               f"{rng.uniform(0.5, 2):.6f},{rng.choice(['EUR', 'USD', 'GBP', 'JPY'])}")


def clicks_csv(rng: Random, scale: float) -> Iterator[str]:
    """A column of JSON."""
    yield "id,payload"
    for number in range(int(1_200_000 * scale)):
        payload = compact({"page": "/" + "/".join(rng.choices(WORDS, k=2)), "device": {"os": rng.choice(["ios", "android", "web"]),
                           "version": rng.randrange(20)}, "dwell": rng.randrange(9000), "tags": rng.sample(WORDS, rng.randrange(4))})
        yield f'{number},"' + payload.replace('"', '""') + '"'


def access_csv(rng: Random, scale: float) -> Iterator[str]:
    """A web server's requests, with fields that need a pattern."""
    yield "client,stamp,request,bytes"
    for number in range(int(2_000_000 * scale)):
        path = f"/api/v{rng.randrange(1, 4)}/{rng.choice(WORDS[:20])}/{rng.randrange(10**6)}" if rng.random() < 0.8 else "/index.html"
        yield (f"10.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(256)},{clock(START + number * 9, '%d/%m/%Y %H:%M:%S')},"
               f"{rng.choice(['GET', 'GET', 'POST', 'PUT'])} {path}?ref={rng.choice(WORDS)} HTTP/1.1,{rng.randrange(10**5)}")


def small_csv(rng: Random, scale: float) -> Iterator[str]:
    return ledger_csv(rng, 0.001)
