/* The table of services, and the routes that follow from it. */
#include "common/settings/service.h"
#include "tests/unit/support/files.h"

TEST(each_stack_leads_to_its_own_row)
{
    for (const struct fi_service *service = fi_known_services; service->name != NULL; service++) {
        ck_assert(service->kind != FI_SERVICE_UNKNOWN && service->summary != NULL);
        ck_assert(service->routes.order[0] != FI_ROUTE_NONE && service->stacks[0] != NULL);
        for (const char *const *stack = service->stacks; *stack != NULL; stack++)
            ck_assert_ptr_eq(fi_service_named(*stack), service);
    }
    ck_assert_int_eq(fi_service_named("SUDO-I")->kind, FI_SERVICE_SUDO);
    ck_assert_int_eq(fi_service_named("gdm")->kind, FI_SERVICE_UNKNOWN);
}

TEST(a_service_has_its_default_routes_unless_a_setting_names_others)
{
    static const struct {
        const char *stack;
        struct fi_routes routes;
    } defaults[] = {
        {"sudo", {{FI_ROUTE_AGENT, FI_ROUTE_WINDOW, FI_ROUTE_LOCAL}}},
        {"su-l", {{FI_ROUTE_AGENT, FI_ROUTE_WINDOW, FI_ROUTE_LOCAL}}},
        {"sshd", {{FI_ROUTE_SSH}}},
        {"doas", {{FI_ROUTE_WINDOW, FI_ROUTE_LOCAL}}},
        {"unheard-of", {{FI_ROUTE_LOCAL}}},
    };
    const struct fi_settings unset = {0};
    const struct fi_settings paste = {.routes = {{FI_ROUTE_PASTE}}};

    for (size_t i = 0; i < FI_COUNT(defaults); i++) {
        const struct fi_service *const service = fi_service_named(defaults[i].stack);
        const struct fi_routes routes = fi_service_routes(service, &unset);

        ck_assert_mem_eq(&routes, &defaults[i].routes, sizeof routes);
        ck_assert(fi_service_tries(service, &paste, FI_ROUTE_PASTE));
        ck_assert(!fi_service_tries(service, &paste, routes.order[0]));
    }
}
