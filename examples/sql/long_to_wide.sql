-- IN (ANY) takes the wide table's columns from the data. UNPIVOT turns columns back into rows.
CREATE TEMP VIEW wide AS SELECT * FROM read_files('../data/readings.csv') PIVOT (max(pressure) FOR stage IN (ANY));
SELECT * FROM wide UNPIVOT INCLUDE NULLS (pressure FOR stage IN (bypass, inlet, outlet)) ORDER BY pump, stage;
