import { csrfToken } from "./api.js";

const container = document.getElementById("api-docs");
SwaggerUIBundle({
  domNode: container,
  url: container.dataset.schema,
  // Its default would send the schema's address to an outside service.
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, "X-CSRFToken": csrfToken() } }),
});
