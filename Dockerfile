# Any Debian 12 image will do: --build-arg BASE=IMAGE.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/common.sh scripts/
RUN bash -ec 'source scripts/common.sh; install_packages build'
COPY . .
RUN packaging/build-deb

# The package names the libraries that it needs. The user comes first, to have a fixed number.
FROM ${BASE}
COPY --from=build /src/build-deb/*.deb /tmp/
RUN useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin runledger \
    && install -d -o runledger -g runledger /var/lib/runledger \
    && apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        ca-certificates curl /tmp/*.deb \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* /tmp/*.deb

# A number, so that an orchestrator can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/runledger
VOLUME /var/lib/runledger
ENV RUNLEDGER_DB=/var/lib/runledger/runledger.db RUNLEDGER_LISTEN=0.0.0.0:8270
EXPOSE 8270
# A certificate is not made out to 127.0.0.1, and this request carries nothing secret.
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s \
    CMD curl -fsS --insecure --noproxy '*' \
        "http${RUNLEDGER_TLS_CERT:+s}://127.0.0.1:${RUNLEDGER_LISTEN##*:}${RUNLEDGER_BASE_PATH%/}/healthz"
ENTRYPOINT ["runledger"]
CMD ["serve"]
