-- Fills a table through a small cache, indexes it, and changes and queries it.
PRAGMA cache_size = 500;
CREATE TABLE entry(id INTEGER PRIMARY KEY, account INTEGER, amount REAL, memo TEXT);
WITH RECURSIVE number(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM number WHERE n < 500000)
INSERT INTO entry SELECT n, n * 7919 % 10007, n % 1000 / 10.0, hex(n * 2654435761) FROM number;
CREATE INDEX by_memo ON entry(memo);
UPDATE entry SET amount = amount + 1 WHERE account % 3 = 0;
SELECT count(*), sum(total) FROM (SELECT sum(amount) AS total FROM entry GROUP BY account);
