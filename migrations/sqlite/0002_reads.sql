-- store/write/upgrade.c then scrubs and analyses the records, in this same transaction.
ALTER TABLE attempts ADD COLUMN worker_resources TEXT;
