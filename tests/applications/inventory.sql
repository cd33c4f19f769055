CREATE TABLE part(id INT PRIMARY KEY, kind VARCHAR(20), price DECIMAL(10, 2));
CREATE TABLE sale(id INT PRIMARY KEY, part INT REFERENCES part, amount INT, sold DATE);
INSERT INTO part SELECT X, 'kind ' || MOD(X * 7, 5), X * 1.25 FROM SYSTEM_RANGE(1, 200);
INSERT INTO sale SELECT X, MOD(X * 31, 200) + 1, MOD(X, 9), DATEADD(DAY, MOD(X, 365), DATE '2020-01-01')
    FROM SYSTEM_RANGE(1, 4000);
UPDATE part SET price = price * 2 WHERE id IN (SELECT part FROM sale WHERE amount = 8 AND id < 100);
DELETE FROM sale WHERE amount = 0;
SELECT kind, COUNT(*), SUM(amount * price), RANK() OVER (ORDER BY SUM(amount * price)), MAX(sold)
    FROM sale JOIN part ON part.id = sale.part GROUP BY kind ORDER BY kind;
