# Untested: this image has not been built.
# The Supervisor builds from this folder alone, so the package comes from the repository.
FROM python:3.15-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends gcc git libc6-dev
ARG BUILD_VERSION
RUN python -m venv /opt/oido && /opt/oido/bin/pip install --no-cache-dir \
    "git+https://github.com/oido-project/oido@v${BUILD_VERSION}"

FROM python:3.15-slim
COPY --from=build /opt/oido /opt/oido
COPY start.py /
ENV PATH=/opt/oido/bin:$PATH
CMD ["python", "/start.py"]
