import { csrfToken } from "./api.js";

// Swagger's own layout puts a second <main> into the page, and skips a level of headings.
const layout = ({ React }) => ({
  components: {
    Plain: ({ getComponent, specSelectors }) => {
      const part = (name) => React.createElement(getComponent(name, true));
      const heading = React.createElement("h2", null, "Operations");
      const parts = [part("SvgAssets"), part("InfoContainer"), part("AuthorizeBtnContainer"), heading, part("operations")];
      return specSelectors.specStr() ? React.createElement("div", { className: "swagger-ui" }, ...parts) : null;
    },
  },
});

const container = document.getElementById("api-docs");
SwaggerUIBundle({
  domNode: container,
  url: container.dataset.schema,
  plugins: [layout],
  layout: "Plain",
  // Its default would send the schema's address to an outside service.
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, "X-CSRFToken": csrfToken() } }),
});
