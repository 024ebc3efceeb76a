"""The tests' own client of S3, which shares no code with runledger's."""

import hashlib
import hmac
import http.client
import time
import urllib.parse
from xml.etree import ElementTree

from tests.e2e.harness import DEADLINE_S, nanoseconds, quote

ADDRESS = ("127.0.0.1", 8333)  # the sandbox has ports of its own
ENDPOINT = "http://{}:{}".format(*ADDRESS)
KEY_ID, SECRET = "AKIDOFTHETESTS", "s3cret/that+must-never-show"
CREDENTIALS = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}


def signed_headers(method, path, query, body):
    now, digest = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), hashlib.sha256(body).hexdigest()
    headers = {"host": "{}:{}".format(*ADDRESS), "x-amz-content-sha256": digest, "x-amz-date": now}
    names, scope = ";".join(headers), f"{now[:8]}/us-east-1/s3/aws4_request"
    lines = [method, path, query, *(f"{k}:{v}" for k, v in headers.items()), "", names, digest]
    request = hashlib.sha256("\n".join(lines).encode()).hexdigest()
    key = f"AWS4{SECRET}".encode()
    for part in (*scope.split("/"), f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{request}"):
        key = hmac.digest(key, part.encode(), "sha256")
    proof = f"Credential={KEY_ID}/{scope}, SignedHeaders={names}, Signature={key.hex()}"
    return headers | {"Authorization": f"AWS4-HMAC-SHA256 {proof}"}


class Bucket:
    def __init__(self, name):
        self.name = name

    def request(self, method, key="", body=b"", query=None):
        path = urllib.parse.quote(f"/{self.name}/{key}".removesuffix("/"))
        query = "&".join(f"{name}={quote(value)}" for name, value in sorted((query or {}).items()))
        connection = http.client.HTTPConnection(*ADDRESS, timeout=DEADLINE_S)
        try:
            headers = signed_headers(method, path, query, body)
            connection.request(method, f"{path}?{query}", body, headers)
            response = connection.getresponse()
            reply = response.read()
        finally:
            connection.close()
        if response.status // 100 != 2:
            raise ConnectionError(f"{method} {path}: {response.status} {reply!r}")
        return reply

    def times(self, prefix):
        """When each object was written, in nanoseconds, by key."""
        found, query = {}, {"list-type": "2", "prefix": prefix}
        while True:
            page = ElementTree.fromstring(self.request("GET", query=query))
            for item in page.iterfind("{*}Contents"):
                found[item.findtext("{*}Key")] = nanoseconds(item.findtext("{*}LastModified"))
            if page.findtext("{*}IsTruncated") != "true":
                return found
            query["continuation-token"] = page.findtext("{*}NextContinuationToken")


# Each test has a prefix of its own in it, since a bucket takes up volumes.
BUCKET = Bucket("history")
