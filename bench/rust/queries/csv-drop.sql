CREATE TEMP VIEW trips (id BIGINT, vendor STRING, started TIMESTAMP, ended TIMESTAMP, riders INT, km DOUBLE,
  zone INT, payment STRING, fare DOUBLE, tip DOUBLE, card STRING, note STRING)
  USING csv OPTIONS (path 'trips.csv', header 'true', mode 'DROPMALFORMED');
SELECT vendor, payment, count(*) AS n, sum(fare + tip) AS paid, avg(km) AS mean_km FROM trips GROUP BY 1, 2 ORDER BY 1, 2
