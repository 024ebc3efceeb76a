# Any Debian 12 image will do.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/common.sh scripts/
RUN bash -ec 'source scripts/common.sh; install_packages build'
COPY . .
RUN bash -ec 'source scripts/common.sh; build build -DBUILD_TESTING=OFF' \
    && cmake --install build --strip

FROM ${BASE}
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        ca-certificates curl libcurl4 libjansson4 libmicrohttpd12 libprotobuf-c1 libsqlite3-0 libzstd1 zlib1g \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin runledger \
    && install -d -o runledger -g runledger /var/lib/runledger
COPY --from=build /usr/local/bin/runledger /usr/local/bin/

# A number, so that an orchestrator can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/runledger
VOLUME /var/lib/runledger
ENV RUNLEDGER_DB=/var/lib/runledger/runledger.db RUNLEDGER_LISTEN=0.0.0.0:8270
EXPOSE 8270
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s \
    CMD curl -fsS --noproxy '*' "http://127.0.0.1:${RUNLEDGER_LISTEN##*:}/healthz"
ENTRYPOINT ["runledger"]
CMD ["serve"]
