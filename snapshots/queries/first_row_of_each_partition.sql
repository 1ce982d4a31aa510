SELECT pump, stage FROM read_files('../examples/data/readings.csv')
QUALIFY row_number() OVER (PARTITION BY pump ORDER BY pressure DESC) = 1 ORDER BY pump;
