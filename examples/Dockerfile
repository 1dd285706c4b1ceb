# An image that holds one application and no .NET:
#   dotnet build -c Release -o out
#   claret publish out/app.dll -o app
#   docker build -t app .
FROM debian:12-slim
# The class library opens ICU for cultures, and OpenSSL for TLS and cryptography.
RUN apt-get update && apt-get install -y --no-install-recommends libicu72 libssl3 ca-certificates \
    && rm -rf /var/lib/apt/lists/*
COPY app /app/app
USER nobody
ENTRYPOINT ["/app/app"]
