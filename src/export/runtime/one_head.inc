// The C form of may_be_same_board.
R"c(
static int wb_agree(const char *a, const char *b) { return !*a || !*b || wb_is_same(a, b); }

/* This is one board's model, so any board that may be that one gets its head. */
static int wb_choose_head(const char *uuid, const char *host, const char *device) {
  if (*uuid && *wb_head_uuids[0]) return wb_is_same(uuid, wb_head_uuids[0]) ? 0 : -1;
  return wb_agree(host, wb_head_hosts[0]) && wb_agree(device, wb_head_devices[0]) ? 0 : -1;
}
)c"
