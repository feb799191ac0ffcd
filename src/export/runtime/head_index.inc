// The C form of HeadIndex::find.
R"c(
/* Whether its host and index tell a board from the others. */
static int wb_has_socket(const char *uuid, const char *host, const char *device) {
  return (*host && *device) || (!*uuid && (*host || *device));
}

static int wb_choose_head(const char *uuid, const char *host, const char *device) {
  int found = -1;
  for (int k = 0; k < wb_head_count && *uuid; ++k) {
    if (wb_is_same(uuid, wb_head_uuids[k])) return k;
  }
  if (!wb_has_socket(uuid, host, device)) return -1;
  for (int k = 0; k < wb_head_count; ++k) {
    if (!wb_is_same(host, wb_head_hosts[k]) || !wb_is_same(device, wb_head_devices[k])) continue;
    if (!wb_has_socket(wb_head_uuids[k], host, device)) continue;
    /* Several boards have been there, or another one was. */
    if (found >= 0 || (*uuid && *wb_head_uuids[k])) return -1;
    found = k;
  }
  return found;
}
)c"
