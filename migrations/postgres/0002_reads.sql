-- store/write/scrub.c then takes secrets out of the records, in this same transaction.
SELECT 1;
