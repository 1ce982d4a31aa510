SELECT * FROM read_files('../examples/data/readings.csv') PIVOT (max(pressure) FOR stage IN ('inlet', 'outlet')) ORDER BY pump;
