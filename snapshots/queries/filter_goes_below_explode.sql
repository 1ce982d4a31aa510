CREATE TEMP VIEW orders USING json OPTIONS (path '../examples/data/orders.jsonl', singleVariantColumn 'o');
SELECT o:id::int AS id, item.value:sku::string AS sku FROM orders, LATERAL variant_explode(o:items) AS item
WHERE o:customer.city::string = 'Accra' AND item.value:qty::int > 2;
