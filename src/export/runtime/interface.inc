// The declarations of an exported file, after its inputs. Every `wb_` becomes the user's prefix.
R"c(
/* The bits of a prediction's flags. */
enum {
  wb_missing_counter = 1, /* An input has no value, so the interval is wider. */
  wb_out_of_range = 2,    /* An input is beyond what the model's labels cover. */
  wb_no_counters = 4,     /* No prediction: the row lacks what the model needs. */
  wb_no_labels = 16,      /* The model was fitted with no label from its GPU. */
  wb_no_head = 32768      /* The model has heads, but none for this board: the interval is wider. */
};

/* With no prediction, every number is NaN. */
typedef struct wb_prediction {
  double watts;
  double low_w, high_w; /* The 90% interval. */
  /* The error as standard deviations of log(watts): the part that rows of one workload share, and
     the part that is independent from row to row. */
  double systematic_sd, noise_sd;
  unsigned flags;
} wb_prediction;

#ifdef __cplusplus
extern "C" {
#endif

extern const char *const wb_model_id;
extern const char *const wb_gpu_name;
extern const char *const wb_input_names[wb_input_count];

/* The position of the input with this name, or -1 if the model does not read it. */
int wb_find_input(const char *name);

/* Predicts one whole board's power. Give NAN for an input that has no value, and for a power limit
   that is not known. It allocates nothing and keeps no state, so any thread may call it. */
wb_prediction wb_predict(const double inputs[wb_input_count], double power_limit_w);

/* A model folder has a head for each board, which corrects the part's model. Heads are numbered
   from 0. Their boards are listed here, with "" for what is not known of one. */
extern const int wb_head_count;
extern const char *const wb_head_uuids[], *const wb_head_hosts[], *const wb_head_devices[];

/* A board's head, or -1 if it has none. Give NULL for what is not known. `device` is the board's
   index on its host, such as "0". This searches the list, so keep the result. */
int wb_find_head(const char *uuid, const char *host, const char *device);

/* As wb_predict, with the result of wb_find_head. */
wb_prediction wb_predict_board(int head, const double inputs[wb_input_count], double power_limit_w);
)c"
