# From the repository's root: docker build -f deploy/Dockerfile -t registry.example.com/kreplay:0.1.0 .
FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /built

# `kubectl cp` needs tar, which this base has.
FROM debian:bookworm-slim
COPY --from=build /built/bin/kreplay /usr/local/bin/kreplay
USER 65532
ENTRYPOINT ["kreplay"]
