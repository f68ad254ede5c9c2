-- SPDX-License-Identifier: GPL-3.0-or-later
-- Inserts with a trigger, indexes, joins, subqueries, grouping and a window.
CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT, region INTEGER, spent REAL DEFAULT 0);
CREATE TABLE sale (id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, price REAL);
CREATE TRIGGER account AFTER INSERT ON sale BEGIN
  UPDATE customer SET spent = spent + new.price WHERE id = new.customer;
END;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
  INSERT INTO customer (id, name, region) SELECT i, printf ('name%x', i * 7919), i % 40 FROM n;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
  INSERT INTO sale SELECT i, 1 + i * 16807 % 10000, 'item' || (i * 31 % 997), i % 500 / 4.0 FROM n;
CREATE INDEX by_customer ON sale (customer, item);
SELECT region, count (*), avg (price) FROM sale JOIN customer ON customer.id = customer GROUP BY 1;
SELECT name FROM customer c WHERE spent > (SELECT 9 * max (price) FROM sale WHERE customer = c.id);
SELECT item, rank () OVER (ORDER BY sum (price)) FROM sale WHERE item LIKE '%1%' GROUP BY item;
DELETE FROM sale WHERE customer IN (SELECT id FROM customer WHERE region < 10);
VACUUM;
