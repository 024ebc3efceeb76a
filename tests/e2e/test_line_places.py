"""Paging through GET /lines from any line, in both directions."""

from tests.e2e import log_folder
from tests.e2e.log_folder import TORCH


class Places(log_folder.TestCase):
    def test_a_line_leads_to_those_before_and_after_it(self):
        self.cli("import", TORCH)
        server = self.serve()
        [run] = server.records("runs", name="ddp-segv")

        def lines(**parameters):
            path = "/api/v1/lines"
            return server.get(path, run_id=run["id"], places="true", **parameters)["items"]

        for search in ({}, {"q": "shard 1 loss", "context": 2}):
            with self.subTest(**search):
                whole, gathered = lines(**search), []
                page = lines(tail=7, **search)
                while page:
                    gathered = page + gathered
                    first = next(line for line in page if line.get("match", True))
                    page = lines(tail=7, before=first["place"], **search)
                self.assertGreater(len(whole), 20)
                self.assertEqual(gathered, whole)

        # Only the JSON log beside it tells when this line of stderr came.
        whole = lines()
        [crash] = [line for line in whole if line["text"].startswith("Fatal Python error")]
        index = whole.index(crash)
        self.assertEqual(lines(within=crash["log_id"], from_line=crash["line"], limit=1), [crash])
        self.assertEqual(lines(after=crash["place"]), whole[index:])
        self.assertEqual(lines(before=crash["place"]), whole[:index])

        refusal = server.expect(400, "GET", "/api/v1/lines?before=yesterday").json()
        self.assertEqual(refusal["detail"], "before: expected the `place` of a line")
