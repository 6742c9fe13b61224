"""The co-occurrence graph in DuckDB: graph_duckdb.py MIN_WEIGHT OUT.csv POSTS.jsonl...

It does less than `senseflow graph`: its tokeniser is one regular expression, and it keeps duplicates.
"""

import sys

import duckdb
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

STEPS = r"""
create table uses as
with posts as (select row_number() over ()::int as post, lower(text) as text from lines),
     lists as (select post, regexp_extract_all(regexp_replace(text, '(@|https?://)\S+', '', 'g'), '\pL[\pL\pN]+') as words from posts)
select * from (select post, unnest(list_distinct(words)) as word from lists) where word not in (from stop_words);
create table numbers as
select row_number() over ()::int as number, word from uses group by word having count(*) >= getvariable('least');
create table numbered as select post, number from uses join numbers using (word);
create view edges as
with pairs as (
    select one.number as low, other.number as high, count(*) as weight
    from numbered as one join numbered as other using (post)
    where one.number < other.number group by low, high having weight >= getvariable('least'))
select lows.word as source, highs.word as target, weight
from pairs join numbers as lows on lows.number = low join numbers as highs on highs.number = high
"""


def main(least: str, out: str, *paths: str) -> None:
    database = duckdb.connect()
    database.execute(f"set variable least = {int(least)}")
    database.execute("create table stop_words as select unnest($1)", [sorted(ENGLISH_STOP_WORDS)])
    lines = database.sql("from read_ndjson($1, columns = {text: 'varchar'})", params=[list(paths)])
    lines.create_view("lines")
    database.execute(STEPS)
    database.view("edges").write_csv(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
