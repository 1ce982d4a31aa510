-- Read each record whole, as a variant, and take from it what is needed. There is no schema to write.
CREATE TEMP VIEW orders USING json OPTIONS (path '../data/orders.jsonl', singleVariantColumn 'o');
SELECT o:customer.city::string AS city,
       sum(item.value:qty::int * item.value:price::decimal(6,2)) AS revenue,
       schema_of_variant_agg(item.value) AS item_shape
FROM orders, LATERAL variant_explode(o:items) AS item
GROUP BY city ORDER BY city;
