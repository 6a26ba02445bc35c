# Untested: this image has not been built.
# From the repository's root: docker build -f packaging/Dockerfile -t oido .
FROM python:3.15-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev
COPY . /source
RUN python -m venv /opt/oido && /opt/oido/bin/pip install --no-cache-dir /source

FROM python:3.15-slim
COPY --from=build /opt/oido /opt/oido
ENV PATH=/opt/oido/bin:$PATH
USER nobody
EXPOSE 10300
# Wyoming has no authentication: publish the port only to the host that runs Home Assistant.
ENTRYPOINT ["oido", "serve", "--uri", "tcp://0.0.0.0:10300"]
