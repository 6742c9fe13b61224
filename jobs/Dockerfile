# An image for jobs/kubernetes.py. From the project's root: docker build -f jobs/Dockerfile -t IMAGE .
FROM rust:1.95-bookworm AS build
COPY . /source
RUN cargo install --locked --path /source --root /usr/local

FROM debian:bookworm-slim
COPY --from=build /usr/local/bin/senseflow /usr/local/bin/
# A number, as Kubernetes cannot tell from a name that the user is not root.
USER 65532:65532
ENTRYPOINT ["senseflow"]
