# The proxy, without MLX. docs/guide/operations.md says how to run it.

FROM python:3.13-slim AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/wirelint && /opt/wirelint/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.13-slim
COPY --from=build /opt/wirelint /opt/wirelint
ENV PATH=/opt/wirelint/bin:$PATH \
    WIRELINT_HOST=0.0.0.0 \
    WIRELINT_ADMIN_HOST=0.0.0.0 \
    WIRELINT_ADMIN_PORT=8485 \
    WIRELINT_LOG_FORMAT=json \
    WIRELINT_FAIL_ON=never
# Kubernetes can verify runAsNonRoot only for a numeric user.
USER 65532:65532
EXPOSE 8484 8485
HEALTHCHECK CMD ["python", "-c", "import os, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(f'http://127.0.0.1:{os.environ[\"WIRELINT_ADMIN_PORT\"]}/health')"]
ENTRYPOINT ["wirelint", "proxy"]
