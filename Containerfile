# An image for `kfork gc run`. Build it at the root of a checkout:
#
#     docker build --file Containerfile --tag kfork:0.1.0 .
#
# It has no git and no Go, so it is for the commands that talk to a cluster.
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/kfork \
    && /opt/kfork/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim
COPY --from=build /opt/kfork /opt/kfork
ENV PATH=/opt/kfork/bin:$PATH
# The user of `kfork gc manifests`.
USER 65532:65532
EXPOSE 9380
ENTRYPOINT ["kfork"]
