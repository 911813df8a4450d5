# An image of `skillcell hub`. docs/hub.md says how to run it.

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN make release

FROM debian:bookworm-slim
# The certificates are for PostgreSQL and the sign-in's provider, and curl is for the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home hub
COPY --from=build /source/target/release/skillcell /usr/local/bin/skillcell
USER 10001
EXPOSE 7412
HEALTHCHECK --interval=5s --timeout=5s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:7412/readyz"]
ENTRYPOINT ["skillcell", "hub"]
# TLS ends at a proxy before the container.
CMD ["--listen", "0.0.0.0:7412", "--insecure-http"]
