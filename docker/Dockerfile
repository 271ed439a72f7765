# The demo and the command. Build it from the top of the repository: docker build -f docker/Dockerfile -t observatory-demo .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
COPY docker/install-packages docker/packages.txt /src/docker/
RUN /src/docker/install-packages build
COPY CMakeLists.txt /src/
COPY lib /src/lib
COPY server /src/server
COPY web/src /src/web/src
RUN cmake -S /src -B /build -G Ninja -DOBSERVATORY_BUILD_TESTS=OFF \
      -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
 && cmake --build /build --target observatory-demo observatory_command \
 && cmake --install /build --component command --strip --prefix /command

FROM ${BASE}
COPY docker/install-packages docker/packages.txt /tmp/packages/
RUN /tmp/packages/install-packages runtime \
 && apt-get clean \
 && rm -rf /tmp/packages /var/lib/apt/lists/*
# Something to outline: the C++ library's headers.
COPY --from=build /usr/include/c++ /usr/include/c++
COPY --from=build /build/observatory-demo /usr/local/bin/
COPY --from=build /command /usr/local
COPY docker/healthcheck /usr/local/bin/

USER 65534:65534
ENV OBSERVATORY_ADDR=0.0.0.0:9464
EXPOSE 9464
HEALTHCHECK --interval=10s --timeout=5s --start-period=5s CMD ["healthcheck"]
STOPSIGNAL SIGTERM
ENTRYPOINT ["observatory-demo"]
