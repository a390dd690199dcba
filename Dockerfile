ARG BASE=node:24-bookworm-slim

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npx tsc && npm run bundle:pages && npm prune --omit=dev --ignore-scripts && chmod +x dist/cli/main.js

FROM ${BASE}
ENV NODE_ENV=production
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# For "machineq runbook".
COPY --from=build /app/docs docs
RUN ln -s /app/dist/cli/main.js /usr/local/bin/machineq
# By number, so that the kubelet can tell that it is not root.
USER 1000:1000
ENTRYPOINT ["machineq"]
CMD ["--help"]
