import annotate.models.datasets
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotate", "0018_system_revision"),
    ]

    operations = [
        migrations.AlterField(
            model_name="referencescores",
            name="per_item",
            field=models.JSONField(decoder=annotate.models.datasets.YieldingDecoder),
        ),
    ]
